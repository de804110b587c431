#include "rules/support/link_rule.h"

namespace ldcuda::rules::build_step_fails {

constexpr std::string_view docs =
    R"(The compiler or link editor was run and failed, for a reason that no other rule knows.

Its own messages are the evidence. An error in the source is the usual cause.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const auto* failed = symptom.as<ToolFailed>();
  if (!failed) return;
  out.add(
      {.title = failed->summary(), .evidence = failed->messages, .proposals = {{"mend what the first message names"}}});
}

extern const Rule rule{"build-step-fails", Family::toolchain_clash, Rank::fallback, docs, check};

}  // namespace ldcuda::rules::build_step_fails
