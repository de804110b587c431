#include "rules/support/load_rule.h"

namespace ldcuda::rules::soname_link_missing {

constexpr std::string_view docs = R"(The library is there, but not under the name that is needed.

A library is asked for by its soname, such as `libx.so.1`, which is usually a link to a file such as `libx.so.1.4`.
`ldconfig` and package managers make that link. Copying the file alone, or a zip archive, loses it.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const LibraryMissing* missing = plainly_missing(symptom);
  if (!missing) return;
  const Search& search = *missing->search;

  for (const Candidate& copy : candidates_for(facts, *missing->process, search)) {
    if (!copy.serves() || !copy.misnamed) continue;
    const std::string link = join_path(copy.folder(), search.name);
    Proposal make = linking(link, copy.path);
    if (facts.files().status(link).exists()) make.edits.insert(make.edits.begin(), MoveAside{link});
    // Where the loader does not look in that folder, the link alone changes nothing that the prover could see.
    Candidate linked = copy;
    linked.path = link;
    Proposals ways{make};
    for (Proposal way : ways_to_reach(*missing->process, search, {linked})) {
      way.title = make.title + ", and " + way.title;
      way.edits.insert(way.edits.begin(), make.edits.begin(), make.edits.end());
      ways.push_back(std::move(way));
    }
    out.add({.title = formatted("`{}` is there as {}, with no link of that name", search.name, copy.path),
             .evidence = {needed_by(search), "the loader goes by file names, and never by the soname inside a file"},
             .proposals = std::move(ways),
             .cause = copy.folder(),
             .subject = "`" + search.name + "`"});
    return;
  }
}

extern const Rule rule{"soname-link-missing", Family::not_searched, Rank::general, docs, check};

}  // namespace ldcuda::rules::soname_link_missing
