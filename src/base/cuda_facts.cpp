#include <ldcuda/cuda_facts.h>

namespace ldcuda {
namespace {

std::string arch_number(GpuArch arch) {
  return std::to_string(arch.number) + std::string(arch.suffix ? 1 : 0, arch.suffix);
}

}  // namespace

std::string to_string(GpuArch arch) { return "sm_" + arch_number(arch); }

std::string to_string(const DeviceCode& code) {
  using Kind = DeviceCode::Kind;
  return (code.kind == Kind::cubin ? "sm_" : code.kind == Kind::ptx ? "compute_" : "lto_") + arch_number(code.arch);
}

std::optional<GpuArch> parse_gpu_arch(std::string_view text) {
  std::string rest = lower(trim(text));
  for (const std::string_view prefix : {"sm_", "sm", "compute_"})
    if (rest.starts_with(prefix)) rest.erase(0, prefix.size());
  if (rest.ends_with("+ptx")) rest.resize(rest.size() - 4);
  GpuArch arch;
  if (rest.ends_with('a') || rest.ends_with('f')) {
    arch.suffix = rest.back();
    rest.pop_back();
  }
  if (rest.size() > 2 && rest[rest.size() - 2] == '.') rest.erase(rest.size() - 2, 1);
  if (rest.size() < 2 || rest.size() > 3 || rest[0] == '0' || rest.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  arch.number = leading_number(rest).value_or(0);
  return arch;
}

}  // namespace ldcuda
