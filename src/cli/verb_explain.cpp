#include "src/cli/explain_files.h"
#include "src/cli/real_run.h"

namespace ldcuda {

const Verb& explain_verb() {
  static const Verb verb{.name = "explain",
                         .operands = "FILE...",
                         .job = "Will it load? If not, why, and what fixes it?",
                         .options = target_options() + machine_options() + verify_options() + output_options(),
                         .run = [](const Arguments& arguments) { return explain_files(arguments, false); }};
  return verb;
}

}  // namespace ldcuda
