#pragma once

#include <vector>

#include "formats/elf_file.h"

namespace ldcuda {

// A Vernaux or a Verdef. DT_VERSYM refers to it by `index`.
struct ElfVersion {
  std::uint16_t index = 0;
  std::string_view name;
  std::string_view file;  // Of a need.
  bool weak = false;
  bool hidden = false;
  bool base = false;  // The definition that only names the file itself.
};

std::vector<ElfVersion> read_version_needs(const ElfFile& file);
std::vector<ElfVersion> read_version_definitions(const ElfFile& file);

}  // namespace ldcuda
