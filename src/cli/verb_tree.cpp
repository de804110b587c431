#include "src/cli/explain_files.h"

namespace ldcuda {

const Verb& tree_verb() {
  static const Verb verb{.name = "tree",
                         .operands = "FILE...",
                         .job = "Which copy of each library is taken, through which search step, and which it shadows.",
                         .options = target_options() + machine_options() + output_options(),
                         .run = [](const Arguments& arguments) { return explain_files(arguments, true); }};
  return verb;
}

}  // namespace ldcuda
