#pragma once

#include <ldcuda/edit.h>

#include "formats/bytes.h"

namespace ldcuda {

// The first way in which the ELF file `after` is not `before` with `edit` applied. None if it is exactly that.
std::optional<std::string> fault_in_patch(Bytes before, Bytes after, const PatchBinary& edit);

}  // namespace ldcuda
