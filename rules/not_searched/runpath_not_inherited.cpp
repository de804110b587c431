#include "rules/support/load_rule.h"

namespace ldcuda::rules::runpath_not_inherited {

constexpr std::string_view docs =
    R"(A library is in the RUNPATH of a file above the one that needs it, and glibc misses it.

A RUNPATH serves only the file that carries it, not the libraries which that file loads. Give the file that needs the
library a run path of its own, or link the one above with `-Wl,--disable-new-dtags`, which writes an RPATH: that is
inherited. musl is not affected.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* missing = symptom.as<LibraryMissing>();
  if (!missing || missing->search->stop() || missing->process->libc != Libc::glibc) return;
  const Process& process = *missing->process;
  const Search& search = *missing->search;

  for (const Object* above : files_above(process, missing->needer())) {
    const auto copy = copy_in(facts, process, search, above->runpath);
    if (!copy) continue;
    out.add(
        {.title = formatted("`{}` is in a RUNPATH that is not inherited", search.name),
         .evidence = {needed_by(search), formatted("found in {}, a RUNPATH of {} only", copy->folder(), above->path),
                      "a RUNPATH serves the file that carries it, not the libraries which that file loads"},
         .proposals = ways_to_reach(process, search, {*copy}) + ways_to_reach(facts, process, search),
         .cause = copy->folder(),
         .subject = "`" + search.name + "`"});
    return;
  }
}

extern const Rule rule{"runpath-not-inherited", Family::not_searched, Rank::specific, docs, check};

}  // namespace ldcuda::rules::runpath_not_inherited
