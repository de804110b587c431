#include "rules/support/load_rule.h"

namespace ldcuda::rules::library_too_old {

constexpr std::string_view docs =
    R"(The library that is loaded lacks a version or a symbol, and no copy that has it was found.

The file was built against a newer release of that library, or against one with other features.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* unmet = symptom.as<Unmet>();
  if (!unmet || !unmet->provider || unmet->what == Unmet::What::version_table) return;
  const Object& provider = *unmet->provider;
  const Object& needer = *unmet->needer;
  Strings defined = provider.binary().version_definitions;
  std::erase(defined, provider.binary().soname.value_or(""));
  std::ranges::sort(defined, [](auto& a, auto& b) { return compare_versions(a, b) > 0; });

  out.add({.title = formatted("{} lacks {}, which `{}` needs", provider.path, what_is_lacking(*unmet), needer.name()),
           .evidence = {what_is_needed(*unmet), provider.source() ? how_it_won(*provider.source()) : "",
                        unmet->versions.empty() || defined.empty() ? "" : "it has " + listing(defined),
                        "no copy that would serve was found on this machine"},
           .proposals = (needer.found_by ? ways_to_reach(facts, *unmet->process, *needer.found_by) : Proposals()) +
                        Proposals{{formatted("install the release of {} that {} was built against",
                                             name_of(unmet->library), needer.name())},
                                  {formatted("build {} again against {}", needer.name(), provider.path)}},
           .cause = provider.path});
}

extern const Rule rule{"library-too-old", Family::wrong_copy, Rank::fallback, docs, check};

}  // namespace ldcuda::rules::library_too_old
