#include "rules/support/load_rule.h"

namespace ldcuda::rules::shadowed_copy {

constexpr std::string_view docs =
    R"(The loader takes a copy of a library that lacks what is needed, though a copy that has it is on this machine.

The loader takes the first file with the right name, and checks versions and symbols only afterwards: it never moves
on to a better one. The order is RPATH, `LD_LIBRARY_PATH`, RUNPATH, the cache, the default folders. A library that is
loaded already beats them all.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* unmet = symptom.as<Unmet>();
  const Search* search =
      unmet && unmet->what != Unmet::What::provider ? search_with_better_copy(facts, *unmet) : nullptr;
  if (!search) return;
  const Process& process = *unmet->process;
  Candidates copies = candidates_for(facts, process, *search);
  const auto helps = [&](const Candidate& copy) {
    const auto is_defined = [&](const MissingSymbol& each) {
      return satisfies(process, *copy.image, each.name, each.version);
    };
    return copy.serves() && !copy.misnamed &&
           (unmet->symbols.empty() || std::ranges::any_of(unmet->symbols, is_defined));
  };
  std::erase_if(copies, std::not_fn(helps));
  if (copies.empty()) return;

  const Object& winner = *search->result;
  const std::string name = name_of(search->name);
  std::string how = how_it_won(*winner.source());
  if (search->request == Request::preload) how = winner.path + " is preloaded";
  if (search->needer != unmet->needer && search->request != Request::preload && !search->needer->path.empty())
    how += formatted(", when {} asks for it", search->needer->name());
  out.add({.title = formatted("the wrong `{}` wins: the one in {} lacks {}", name, parent_of(winner.path),
                              what_is_lacking(*unmet)),
           .evidence = {what_is_needed(*unmet), how, with_reason(copies.front()) + " has it"},
           .proposals = ways_to_reach(process, *search, copies),
           .cause = winner.path});
}

extern const Rule rule{"shadowed-copy", Family::wrong_copy, Rank::general, docs, check};

}  // namespace ldcuda::rules::shadowed_copy
