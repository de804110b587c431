#include "rules/support/load_rule.h"
#include "src/fleet/symptoms.h"

namespace ldcuda::rules::wheel_tag_too_old {

constexpr std::string_view docs = R"(A wheel needs a newer glibc, libstdc++ or macOS than its tag promises.

pip goes by the tag alone, so it installs the wheel on systems where it cannot load.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const auto* broken = symptom.as<WheelTagBroken>();
  if (!broken || !broken->too_old) return;
  out.add({.title = broken->summary(),
           .evidence = {"needed by " + listing(broken->files)},
           .proposals = {{"build it for " + broken->promised},
                         {broken->true_tag.empty() ? "" : "or tag it " + broken->true_tag}}});
}

extern const Rule rule{"wheel-tag-too-old", Family::runtime_too_old, Rank::exact, docs, check};

}  // namespace ldcuda::rules::wheel_tag_too_old
