#pragma once

#include <ldcuda/binary.h>

#include "formats/elf_file.h"

namespace ldcuda {

// Says what any file is. It never throws Malformed: what is wrong with a file is part of the answer.
// A sound ELF file is left in `sound_elf`, so that it need not be read again.
Binary identify(Bytes file, std::optional<ElfFile>* sound_elf = nullptr, const Peek& peek = std::identity());

// The same for a file that starts with the ELF magic.
Binary identify_elf(Bytes file, std::optional<ElfFile>* sound_elf, const Peek& peek);

}  // namespace ldcuda
