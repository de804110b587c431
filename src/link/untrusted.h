#pragma once

#include "src/link/command.h"

namespace ldcuda {

// Throws Refusal unless the command starts a compiler on the machine's own PATH, and every option is one that is known
// to load and run nothing. Response files must be read already.
void refuse_unless_harmless(const Machine& machine, const Command& command);

}  // namespace ldcuda
