#include "src/cli/explain_files.h"

#include <ldcuda/refusal.h>

#include <algorithm>

#include "src/cli/real_run.h"
#include "src/verify/load_trial.h"

namespace ldcuda {

int explain_files(const Arguments& arguments, bool with_tree) {
  // It is never freed: the process ends next, and unmapping each file first would only take time.
  static const Context* context = nullptr;
  context = new Context(context_of(arguments));
  Strings operands = target_names(*context, arguments);
  if (operands.empty()) operands = implied_targets(*context);
  if (operands.empty()) throw Refusal("name a program or library, as in `ldcuda explain ./app`");
  DiagnosisOptions options = context->diagnosis_options();
  options.with_tree = with_tree || context->style.verbose;
  const Diagnoser diagnoser = [&](const Observer& question) { return diagnose(context->machine, question, options); };
  const std::optional<ProbeOptions> verification = verification_of(*context, arguments);

  Report all;
  Gaps refused;
  for (const std::string& typed : operands) {
    Report report;
    try {
      const Target target = target_of(*context, arguments, typed);
      const Observer model = [&](const Machine& machine) { return observe_target(machine, target, typed); };
      report =
          verification ? verify_loading(context->machine, model, typed, *verification, diagnoser) : diagnoser(model);
    } catch (const Refusal& refusal) {
      complain(refusal.what());
      report.gaps = {{typed, formatted("was not examined: {}", refusal.what()), true}};
      refused.push_back(report.gaps.front());
    }
    if (operands.size() == 1) {
      all = std::move(report);
    } else {
      merge_report(all, std::move(report), typed);
    }
  }
  const int status = exit_status_of(all);
  // A reader of the text has seen these on standard error already.
  if (context->format == "text")
    std::erase_if(all.gaps, [&](const Gap& gap) { return std::ranges::count(refused, gap) != 0; });
  print_report(*context, all);
  return status;
}

}  // namespace ldcuda
