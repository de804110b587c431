#pragma once

#include <ldcuda/cuda_facts.h>

#include "formats/bytes.h"

namespace ldcuda {

// Adds the containers of a .nv_fatbin section that hold kernels. On Malformed, those before the damage are added.
void read_fat_binaries(Bytes section, std::vector<CodeGroup>& groups, const Peek& peek = std::identity());

}  // namespace ldcuda
