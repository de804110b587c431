#include "src/link/library_files.h"

#include <ldcuda/path.h>

#include <algorithm>

#include "src/link/elf_link.h"
#include "src/link/word_list.h"

namespace ldcuda {
namespace {

struct SymbolFamily {
  std::string_view library, symbols;
};

// The first that fits counts. C++ names stand both mangled and as a log prints them.
constexpr SymbolFamily symbol_families[] = {
    {"cudadevrt", "__fatbinwrap_* __cudaCDP*"},
    {"cudart", "__cuda*"},
    {"nvJitLink", "__nvJitLink*"},
    {"stdc++",
     "_ZSt* _ZNSt* _ZNKSt* _ZNSo* _ZNSs* _ZNSa* _ZNSi* _ZNKSs* _ZTVN10__cxxabiv1* _ZTVSt* _ZTISt* _Znw* "
     "_Zna* _ZdlP* _ZdaP* __gxx_personality_v0 __cxa_throw __cxa_begin_catch __cxa_end_catch __cxa_guard_* "
     "__cxa_allocate_exception __cxa_pure_virtual __cxa_rethrow __dynamic_cast std::*"},
    {"gomp", "GOMP_* omp_*"},
    {"omp", "__kmpc_*"},
    {"gfortran", "_gfortran_*"},
    {"atomic", "__atomic_*"},
    {"pthread", "pthread_* sem_init sem_wait sem_post"},
    {"dl", "dlopen dlsym dlclose dlerror dladdr dlvsym dlmopen dlinfo"},
    {"rt", "clock_gettime shm_open shm_unlink timer_create"},
    {"z", "inflate* deflate* gzopen gzread compress2 uncompress zlibVersion"},
};

// NVIDIA's functions are a prefix and then a capital letter.
constexpr SymbolFamily nvidia_prefixes[] = {
    {"cuda", "cu"},       {"cudart", "cuda"},    {"cudnn", "cudnn"},       {"cublasLt", "cublasLt"},
    {"cublas", "cublas"}, {"cufft", "cufft"},    {"curand", "curand"},     {"cusolver", "cusolver"},
    {"cupti", "cupti"},   {"nvrtc", "nvrtc"},    {"cusparse", "cusparse"}, {"nvJitLink", "nvJitLink"},
    {"nccl", "nccl"},     {"nvidia-ml", "nvml"},
};

constexpr std::string_view mathematics =
    "sqrt cbrt pow exp exp2 expm1 log log2 log10 log1p sin cos tan sincos asin acos atan atan2 sinh cosh tanh erf erfc "
    "floor ceil round lround rint lrint trunc fmod fmax fmin fma hypot lgamma tgamma nearbyint";

}  // namespace

Strings file_names_for(const std::string& name, bool static_only) {
  if (name.starts_with(':')) return {name.substr(1)};
  return static_only ? Strings{"lib" + name + ".a"} : Strings{"lib" + name + ".so", "lib" + name + ".a"};
}

std::optional<Platform> platform_of(const Image& image) {
  const Image* elf = image.archive() ? image.member(0) : &image;
  if (!elf || elf->binary().content != Content::elf || elf->binary().platform.bits == 0) return std::nullopt;
  return elf->binary().platform;
}

std::string why_unopened(const FileSystem& files, const std::string& path) {
  const Node node = files.open(path).node;
  if (node.exists()) return formatted("is {}", describe(node.kind));
  const auto target = node.access == Access::missing ? files.link_target(path) : std::nullopt;
  return target ? formatted("is a symlink to {}, which does not exist", *target) : std::string(describe(node.access));
}

std::optional<Export> offered_by(const Image& library, std::string_view name, std::string_view version) {
  std::vector<Export> found;
  library.find(SymbolName(name), found);
  for (const Export& each : found)
    if (version.empty() ? !each.hidden_version : each.version == version) return each;
  return std::nullopt;
}

std::vector<std::string_view> offered_symbols(const Image& image) {
  std::vector<std::string_view> names;
  if (const Archive* archive = image.archive()) {
    for (const Archive::Entry& entry : archive->index) names.push_back(entry.symbol);
  } else if (const ObjectFile* object = image.object_file()) {
    for (const ObjectSymbol& symbol : object->symbols)
      if (symbol.state != ObjectSymbol::State::undefined) names.push_back(symbol.name);
  } else if (const auto* exports = image.exports()) {
    for (const Export& each : *exports)
      if (!each.hidden_version) names.push_back(each.name);
  }
  return names;
}

bool offers_symbol(const Image& image, std::string_view name, std::string_view version) {
  if (image.binary().type == FileType::shared) return offered_by(image, name, version).has_value();
  return version.empty() && std::ranges::count(offered_symbols(image), name) != 0;
}

std::string_view usual_library_of(std::string_view symbol) {
  if (symbol.starts_with("__cudaRegisterLinkedBinary")) return {};
  if (symbol.starts_with("vtable for __cxxabiv1") || symbol.starts_with("operator ")) return "stdc++";
  for (const SymbolFamily& family : symbol_families)
    if (is_listed(family.symbols, symbol)) return family.library;
  for (const auto& [library, prefix] : nvidia_prefixes)
    if (symbol.starts_with(prefix) &&
        symbol.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ", prefix.size()) == prefix.size())
      return library;
  const bool typed = symbol.ends_with('f') || symbol.ends_with('l');
  return is_listed(mathematics, symbol) || (typed && is_listed(mathematics, symbol.substr(0, symbol.size() - 1))) ? "m"
                                                                                                                  : "";
}

std::string needed_name_of(const Image& image, const std::string& path) {
  return image.binary().soname.value_or(name_of(path));
}

}  // namespace ldcuda
