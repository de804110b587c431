#include "rules/support/load_rule.h"
#include "src/fleet/symptoms.h"

namespace ldcuda::rules::wheel_tag_wrong {

constexpr std::string_view docs =
    R"(A wheel's binaries are for another processor, system, C library or Python than its tag names.

That happens when a cross build takes its tag from the machine that builds, or a stale file is packed.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const auto* broken = symptom.as<WheelTagBroken>();
  if (!broken || broken->too_old) return;
  out.add({.title = broken->summary(),
           .evidence = {"so it is with " + listing(broken->files)},
           .proposals = {{formatted("build it in a clean folder for {}, or correct its tag", broken->promised)}}});
}

extern const Rule rule{"wheel-tag-wrong", Family::wrong_platform, Rank::exact, docs, check};

}  // namespace ldcuda::rules::wheel_tag_wrong
