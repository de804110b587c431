#pragma once

#include "src/patch/request.h"
#include "src/patch/rewrite.h"

namespace ldcuda::patch {

// Edits every slice of a Mach-O program or library. Throws if the new load commands do not fit.
Rewrite edit_macho(const Request& request);

}  // namespace ldcuda::patch
