#pragma once

#include "src/cli/context.h"

namespace ldcuda {

// Answers for each operand and prints one report. A file that cannot be read does not keep the others from an answer.
int explain_files(const Arguments& arguments, bool with_tree);

}  // namespace ldcuda
