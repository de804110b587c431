#pragma once

#include <ldcuda/path.h>

#include "src/diagnosis/diagnosis.h"
#include "src/host/described_image.h"
#include "src/host/overlay.h"

namespace ldcuda {

// A made-up ELF file. Symbols are written `f` or `f@V`; an import's version is asked of the first needed library.
struct FakeElf {
  Strings needed;
  std::optional<std::string> rpath, runpath;
  Strings imports, exports;
  bool program = false;
  std::function<void(Description&)> adjust;
};

// A small x86-64 machine that exists only in memory, with a loader and a C library.
class FakeMachine {
public:
  static constexpr Platform platform{processor::x86_64, 64, false};
  static constexpr const char* loader = "/lib64/ld-linux-x86-64.so.2";

  explicit FakeMachine(const std::string& glibc = "2.36", const std::function<void(LoaderTraits&)>& adjust = {}) {
    machine.files = files;
    machine.shell = std::make_shared<const Environment>();
    machine.cpu = {.platform = platform, .isa_level = 2};
    LoaderTraits traits{.family = LoaderTraits::Family::glibc,
                        .release = glibc,
                        .default_folders = {"/lib64"},
                        .cache_path = "/etc/ld.so.cache",
                        .refuses_pie = true,
                        .checks_isa_level = true};
    if (adjust) adjust(traits);
    add_elf(loader, {.adjust = [&](Description& file) { file.loader_traits = traits; }});
    add_elf("/lib64/libc.so.6", {.adjust = [&](Description& file) { file.glibc_release = glibc; }});
  }

  void add_elf(const std::string& path, const FakeElf& elf) const {
    Description file{.binary = {.content = Content::elf,
                                .size = 1,
                                .platform = platform,
                                .type = elf.program ? FileType::executable : FileType::shared,
                                .has_segments = true,
                                .has_dynamic = true,
                                .rpath = elf.rpath,
                                .runpath = elf.runpath,
                                .stack = StackNote::plain,
                                .has_symbol_versions = true}};
    Binary& binary = file.binary;
    (elf.program ? binary.interpreter : binary.soname) = elf.program ? loader : name_of(path);
    for (const std::string& name : elf.needed) binary.needs.push_back({name});
    file.imports = symbols_of(elf.imports);
    file.exports = symbols_of(elf.exports);
    for (const auto& symbol : *file.imports)
      if (!symbol.version.empty()) binary.version_needs.push_back({elf.needed.front(), symbol.version});
    for (const auto& symbol : *file.exports) {
      if (symbol.version.empty()) continue;
      add_unique(binary.version_definitions, name_of(path));
      add_unique(binary.version_definitions, symbol.version);
    }
    if (elf.adjust) elf.adjust(file);
    files->put_image(path, described_image(std::move(file)));
  }

  Report explain(const std::string& path, const std::string& loaded_by = "") const {
    return diagnose(machine, [&](const Machine& each) { return observe_target(each, {path, loaded_by}, path); });
  }

  std::shared_ptr<Overlay> files = std::make_shared<Overlay>();
  Machine machine;

private:
  static std::vector<Description::Symbol> symbols_of(const Strings& names) {
    std::vector<Description::Symbol> symbols;
    for (const std::string& name : names) {
      const Strings parts = split(name, "@");
      symbols.push_back({parts.front(), parts.size() > 1 ? parts.back() : ""});
    }
    return symbols;
  }
};

}  // namespace ldcuda
