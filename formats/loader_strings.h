#pragma once

#include <ldcuda/binary.h>

#include "formats/elf_file.h"

namespace ldcuda {

// Reads how a program interpreter behaves from the strings in it, since it may not be run.
LoaderTraits read_loader_traits(const ElfFile& file);

// The "2.17" that glibc's libc.so.6 prints when it is run. Empty if there is none.
std::string read_glibc_release(const ElfFile& file);

}  // namespace ldcuda
