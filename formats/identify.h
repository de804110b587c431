#pragma once

#include <ldcuda/binary.h>

#include "formats/bytes.h"

namespace ldcuda {

// Says what any file is. It never throws Malformed: what is wrong with a file is part of the answer.
Binary identify(Bytes file);

// The same for a file that starts with the ELF magic.
Binary identify_elf(Bytes file);

}  // namespace ldcuda
