#pragma once

#include "src/load/loader.h"

namespace ldcuda {

// Follows #! lines, `env` and pyenv's shims to the binary that is really started. Empty if that fails; the plan says
// why.
std::string follow_scripts(const Machine& machine, std::string path, Plan& plan);

}  // namespace ldcuda
