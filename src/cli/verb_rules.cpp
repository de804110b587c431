#include <ldcuda/refusal.h>

#include "src/cli/context.h"
#include "src/report/json.h"
#include "src/report/rule_pages.h"

namespace ldcuda {
namespace {

const Rule* rule_named(const std::string& id) {
  Strings ids;
  for (const Rule* rule : all_rules()) {
    if (rule->id == id) return rule;
    ids.emplace_back(rule->id);
  }
  const auto meant = nearest(id, ids);
  throw Refusal(formatted("there is no rule `{}`; {}", id,
                          meant ? formatted("did you mean {}?", *meant) : "`ldcuda rules` lists them"));
}

int show_rules(const Arguments& arguments) {
  const std::string format = context_of(arguments, {"markdown"}).format;
  std::vector<const Rule*> chosen;
  for (const std::string& id : arguments.operands) chosen.push_back(rule_named(id));
  const Rules rules = chosen.empty() ? all_rules() : Rules(chosen);
  if (format != "text") {
    print(format == "json" ? rules_as_json(rules) : rules_as_markdown(rules));
  } else if (chosen.empty()) {
    print(rule_list(rules));
  } else {
    for (const Rule* rule : chosen) print((rule == chosen.front() ? "" : "\n") + rule_page(*rule));
  }
  return exit_ok;
}

}  // namespace

const Verb& rules_verb() {
  static const Verb verb{.name = "rules",
                         .operands = "[ID]",
                         .job = "List the causes that ldcuda knows, or print one's page.",
                         .options = {{"format", Option::Takes::one, "text|json|markdown", "how to write them"}},
                         .run = show_rules};
  return verb;
}

}  // namespace ldcuda
