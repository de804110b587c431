#pragma once

#include <ldcuda/finding.h>

#include "src/host/machine.h"

namespace ldcuda {

// An `export` reaches no notebook and does not survive a login. Given a proven fix that only sets variables, this is
// how to keep it where the user is: a Jupyter kernel, a conda or virtual environment, a container, or a shell.
std::optional<Fix> lasting_form(const Machine& machine, const Fix& proven);

}  // namespace ldcuda
