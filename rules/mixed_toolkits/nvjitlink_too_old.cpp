#include "rules/support/cuda_rule.h"

namespace ldcuda::rules::nvjitlink_too_old {

constexpr std::string_view docs = R"(An older nvJitLink is loaded than cuSPARSE or another library was built against.

All of CUDA 12 shares the soname `libnvJitLink.so.12`, but each minor adds symbols, whose suffix names it. A system
toolkit on `LD_LIBRARY_PATH` often hides the newer copy in a wheel.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* unmet = symptom.as<Unmet>();
  if (!unmet || !unmet->provider || !unmet->provider->found_by || unmet->symbols.empty() ||
      !unmet->symbols.front().name.starts_with("__nvJitLink"))
    return;
  const Strings parts = words(unmet->symbols.front().name, "_");
  if (parts.size() != 3) return;
  const Search& search = *unmet->provider->found_by;
  const Candidates copies = serving_copies(facts, *unmet->process, search);
  const std::string least = parts[1] + "." + parts[2];
  out.add({.title = formatted("`{}` needs the nvJitLink of CUDA {} or later, and an older one is loaded",
                              unmet->needer->name(), least),
           .evidence = {what_is_needed(*unmet), how_it_won(*unmet->provider->source()),
                        copies.empty() ? "" : with_reason(copies.front()) + " would serve"},
           .proposals = copies.empty() ? Proposals{{formatted("upgrade {} to that of CUDA {} or later",
                                                              unmet->provider->path, least)}}
                                       : ways_to_reach(*unmet->process, search, copies),
           .cause = unmet->provider->path,
           .subject = unmet->needer->name()});
}

extern const Rule rule{"nvjitlink-too-old", Family::mixed_toolkits, Rank::exact, docs, check};

}  // namespace ldcuda::rules::nvjitlink_too_old
