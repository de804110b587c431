#include "rules/support/load_rule.h"
#include "src/nearby/lookalikes.h"

namespace ldcuda::rules::signature_changed {

constexpr std::string_view docs = R"(A C++ function is there, but with other parameters.

The file was compiled against the headers of another release of that library than the one that is loaded.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* unmet = symptom.as<Unmet>();
  const auto twin = unmet ? find_lookalike(*unmet) : std::nullopt;
  if (!twin || twin->difference != Lookalike::Difference::signature ||
      find_definer(facts, *unmet->process, unmet->symbols))
    return;
  const std::string needer = unmet->needer->name(), definer = twin->definer->name();

  out.add({.title = formatted("`{}` was built against another release of `{}`, in which `{}` has other parameters",
                              needer, definer, qualified_name(twin->name)),
           .evidence = {formatted("{} needs `{}`", unmet->needer->path, twin->wanted->shown()),
                        formatted("{} defines `{}`", twin->definer->path, MissingSymbol{twin->name}.shown())},
           .proposals = {{formatted("build {} again with the headers of {}", needer, twin->definer->path)},
                         {formatted("install the release of {} that it was built against", definer)}}});
}

extern const Rule rule{"signature-changed", Family::abi_mismatch, Rank::general, docs, check};

}  // namespace ldcuda::rules::signature_changed
