#pragma once

#include <ldcuda/linkable.h>

#include "formats/bytes.h"

namespace ldcuda {

// Reads the table of members and the symbol index of a GNU, thin or BSD archive. Throws Malformed.
Archive read_archive(Bytes file);

}  // namespace ldcuda
