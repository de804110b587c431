#include "rules/support/load_rule.h"

namespace ldcuda::rules::library_not_installed {

constexpr std::string_view docs = R"(A library is needed, and no copy that would serve was found.

ldcuda looked where the loader does, and then around the target, in the folders that variables name, in Python and
conda environments, and under `/usr/local` and `/opt`. It does not search the whole disk.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* missing = symptom.as<LibraryMissing>();
  if (!missing) return;
  const Process& process = *missing->process;
  const Search& search = *missing->search;
  const Strings rejected = rejected_copies(candidates_for(facts, process, search));
  const Gaps& unread = places_around(facts, process).gaps();
  for (const Gap& gap : unread) out.add(gap);

  const std::string_view state = !rejected.empty() ? "is not found, and no copy on this machine would serve"
                                 : unread.empty()  ? "is not installed"
                                                   : "is in no folder that could be read";
  out.add({.title = formatted("`{}` {}", search.name, state),
           .evidence = Strings{needed_by(search), where_searched(search)} + rejected +
                       Strings{rejected.empty() ? formatted("nor is it in {} other likely folders",
                                                            places_around(facts, process).all().size())
                                                : ""},
           .proposals = ways_to_install(process, name_of(search.name)),
           .cause = std::string(state),
           .subject = "`" + search.name + "`"});
}

extern const Rule rule{"library-not-installed", Family::not_installed, Rank::fallback, docs, check};

}  // namespace ldcuda::rules::library_not_installed
