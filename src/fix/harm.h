#pragma once

#include <ldcuda/edit.h>

#include "src/host/machine.h"

namespace ldcuda {

// Whether an edit may get the target to load and still must never be offered: a link from one major version to
// another, a stub folder on a run-time path, or another C library on a path that every program searches.
bool is_harmful(const Machine& machine, const Edit& edit);

}  // namespace ldcuda
