#pragma once

#include <ldcuda/linkable.h>

#include "formats/elf_file.h"

namespace ldcuda {

// Reads a relocatable object's global symbols, and what its relocations ask of them. Throws Malformed.
ObjectFile read_elf_object(const ElfFile& file);

}  // namespace ldcuda
