#include "src/link/messages.h"

#include <ldcuda/path.h>

#include <algorithm>

namespace ldcuda {
namespace {

// The text after `lead`, up to any of `ends`. Empty if the line has no such lead.
std::string field_after(std::string_view line, std::string_view lead, std::string_view ends) {
  const std::size_t at = line.find(lead);
  if (at == std::string_view::npos) return {};
  line.remove_prefix(at + lead.size());
  return std::string(line.substr(0, line.find_first_of(ends)));
}

std::string first_field(std::string_view line, std::initializer_list<std::string_view> leads, std::string_view ends) {
  for (const std::string_view lead : leads)
    if (std::string field = field_after(line, lead, ends); !field.empty()) return field;
  return {};
}

class RunReader {
public:
  explicit RunReader(const std::shared_ptr<const Build>& build) : build_(build) {}

  Symptoms read(const Strings& all) {
    for (const std::string& line : all) {
      if (read_driver(line) || read_compiler(line)) break;
      read_linker(line);
    }
    return std::move(symptoms_);
  }

private:
  template <typename Kind>
  Kind& add() {
    return add_build_symptom<Kind>(symptoms_, build_);
  }

  bool read_driver(const std::string& line) {
    const std::string tool = name_of(trim(std::string_view(line).substr(0, line.find_first_of(": "))));
    if (auto name = first_field(line, {"Unsupported gpu architecture '"}, "'"); !name.empty()) {
      add<ArchitectureRejected>().architecture = name;
    } else if (contains(line, "is not defined for option 'gpu-")) {
      add<ArchitectureRejected>().architecture = field_after(line, "Value '", "'");
    } else if (name = first_field(
                   line,
                   {"Unknown option '", "Don't know what to do with '", "unrecognized option '",
                    "unrecognized command-line option '", "unrecognized command line option '", "unknown argument: '",
                    "unknown argument '", "unsupported option '", "unknown command line option: "},
                   "'");
               !name.empty()) {
      auto& rejected = add<ArgumentRejected>();
      rejected.argument = name;
      rejected.tool = tool;
    } else if (name = field_after(line, "invalid linker name in argument '-fuse-ld=", "'"); !name.empty()) {
      add<ToolMissing>().tool = "ld." + name;
    } else if (tool == "sh" && line.ends_with("not found")) {
      const Strings parts = words(line, ":");
      add<ToolMissing>().tool = trim(parts[parts.size() - 2]);
    } else if (contains(line, "Failed to preprocess host compiler properties") && !absent_.empty()) {
      add<ToolMissing>().tool = absent_;
    } else {
      if (line.ends_with(": No such file or directory")) absent_ = line.substr(0, line.find(':'));
      return false;
    }
    return true;
  }

  bool read_compiler(const std::string& line) {
    const std::string header = line.ends_with(": No such file or directory") ? field_after(line, "fatal error: ", ":")
                               : line.ends_with("' file not found")          ? field_after(line, "error: '", "'")
                                                                             : "";
    if (!header.empty()) {
      auto& missing = add<HeaderMissing>();
      missing.header = header;
      missing.includer = line.substr(0, line.find(':'));
    } else if (contains(line, "unsupported GNU version")) {
      add<HostCompilerRejected>().newest = leading_number(field_after(line, "later than ", " ")).value_or(0);
    } else if (contains(line, "unsupported clang version")) {
      auto& rejected = add<HostCompilerRejected>();
      rejected.clang = true;
      rejected.newest = leading_number(field_after(line, "less than ", " ")).value_or(1) - 1;
    } else {
      return false;
    }
    return true;
  }

  void read_linker(const std::string& line) {
    if (auto name = first_field(line,
                                {"undefined reference to `", "undefined reference to symbol '",
                                 "error: undefined reference to '", "undefined symbol: ", "undefined hidden symbol: "},
                                "' ");
        !name.empty()) {
      if (!undefined_) undefined_ = &add<UndefinedSymbols>();
      const Strings parts = words(name, "@");
      if (!parts.empty() && std::ranges::count(undefined_->symbols, parts[0], &LinkSymbol::name) == 0)
        undefined_->symbols.push_back({parts[0], parts.size() > 1 ? parts[1] : ""});
    } else if (name = first_field(line, {"multiple definition of `", "multiple definition of '", "duplicate symbol: "},
                                  "'");
               !name.empty()) {
      if (!duplicates_) duplicates_ = &add<DuplicateSymbols>();
      add_unique(duplicates_->symbols, words(name).back());
    } else if (contains(line, "unknown type [0x") || contains(line, "unable to initialize decompress status") ||
               contains(line, "unrecognized relocation (")) {
      add_bad_input(field_after(line, ": ", ":"), BadLinkInput::Why::too_new);
    } else if (contains(line, "generated with LTO version") || contains(line, "generated with GCC compiler")) {
      add_bad_input(field_after(line, "in file '", "'"), BadLinkInput::Why::lto,
                    "holds LTO code from another release of GCC");
    } else if (symptoms_.empty() && (contains(line, "relocation truncated to fit") || contains(line, " out of range") ||
                                     contains(line, "relocation overflow") || contains(line, "convert GOTPCREL"))) {
      const std::string type = field_after(line, " R_", " :");
      add<RelocationOverflow>().relocation = type.empty() ? "" : "R_" + type;
    }
  }

  void add_bad_input(const std::string& path, BadLinkInput::Why why, const std::string& detail = "") {
    if (!symptoms_.empty()) return;
    auto& bad = add<BadLinkInput>();
    bad.path = path;
    bad.why = why;
    bad.detail = detail;
  }

  const std::shared_ptr<const Build>& build_;
  Symptoms symptoms_;
  UndefinedSymbols* undefined_ = nullptr;
  DuplicateSymbols* duplicates_ = nullptr;
  std::string absent_;
};

}  // namespace

Symptoms symptoms_of_run(const ChildResult& result, const std::string& step,
                         const std::shared_ptr<const Build>& build) {
  Strings all = lines(result.err.text + result.out.text);
  // The steps that `-###` and `--dryrun` list are no messages.
  std::erase_if(all, [](const std::string& line) {
    return line.starts_with("#$ ") || line.starts_with("COLLECT_") || line.starts_with("Configured with") ||
           trim(line).empty();
  });
  Symptoms symptoms = RunReader(build).read(all);
  if (!symptoms.empty()) return symptoms;

  auto& failed = add_build_symptom<ToolFailed>(symptoms, build);
  failed.step = step;
  const auto first_error = std::ranges::find_if(all, [](const std::string& line) {
    return (contains(line, "error") || contains(line, "fatal")) && !line.starts_with("collect2:") &&
           !contains(line, "linker command failed");
  });
  constexpr std::size_t most_lines = 40;
  failed.messages.assign(first_error == all.end() ? all.begin() : first_error, all.end());
  if (failed.messages.size() > most_lines) failed.messages.resize(most_lines);
  if (failed.messages.empty()) failed.messages = {"it " + result.describe_end()};
  return symptoms;
}

}  // namespace ldcuda
