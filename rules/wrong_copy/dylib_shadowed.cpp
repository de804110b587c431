#include "rules/support/mac_rule.h"

namespace ldcuda::rules::dylib_shadowed {

constexpr std::string_view docs =
    R"(dyld takes a copy of a library that lacks what is needed, though a copy that has it is on this Mac.

dyld takes the first file that it can map, and looks symbols up afterwards. `DYLD_LIBRARY_PATH` comes before every
recorded path, even one into the system, and only the last part of the name has to match. Prefer
`DYLD_FALLBACK_LIBRARY_PATH`, which shadows nothing.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* unmet = symptom.as<DyldSymbolsMissing>();
  const auto failed = unmet ? failed_search(facts, symptom) : std::nullopt;
  if (!failed || failed->near.serving.empty() || (unmet->built_for != 0 && may_be_cached(unmet->expected_in))) return;
  const Object& winner = *failed->search.result;
  const Search* first = winner.found_by;
  if (!first) return;
  const std::string source = failed->process.dyld->tries.at(first).back().source;
  out.add(
      {.title = formatted("the wrong `{}` wins through {}: the one in {} lacks {}", name_of(unmet->library), source,
                          parent_of(winner.path), first_of_symbols(unmet->symbols)),
       .evidence =
           failed->evidence +
           Strings{formatted("{} is found first{}", winner.path,
                             first == &failed->search ? "" : formatted(", when {} asks for it", first->needer->name())),
                   would_serve(failed->near.serving.front())},
       .proposals = ways_to_load(*failed, failed->near.serving),
       .cause = winner.path});
}

extern const Rule rule{"dylib-shadowed", Family::wrong_copy, Rank::specific, docs, check};

}  // namespace ldcuda::rules::dylib_shadowed
