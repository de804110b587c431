#include "rules/support/load_rule.h"

namespace ldcuda::rules::needed_by_path {

constexpr std::string_view docs = R"(A library is needed by a path, and is not at that path.

A library without a soname is recorded as the link command spelt it. A relative path then holds only from the folder
of the link, and no search path applies to it. Build the library with `-Wl,-soname,NAME`, or link it with `-L` and `-l`.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* missing = symptom.as<LibraryMissing>();
  if (!missing || missing->search->stop() || missing->search->request != Request::needed ||
      !contains(missing->name(), "/"))
    return;
  const Search& search = *missing->search;
  const Candidates copies = serving_copies(facts, *missing->process, search);
  if (copies.empty()) return;

  Finding finding = unsearched_copy(
      facts, *missing, copies.front(),
      formatted("{} needs `{}` by that very path, and it is not there", missing->needer().name(), search.written),
      {is_absolute(search.name)
           ? "no search path applies to a name with a slash"
           : formatted("a relative path is read from the working folder, {}", facts.machine().folder),
       with_reason(copies.front()) + " would serve"});
  finding.proposals.push_back(
      {formatted("give the library a soname with -Wl,-soname,{}, and link again", name_of(search.name))});
  out.add(std::move(finding));
}

extern const Rule rule{"needed-by-path", Family::not_searched, Rank::specific, docs, check};

}  // namespace ldcuda::rules::needed_by_path
