#include "rules/support/load_rule.h"

namespace ldcuda::rules::other_major_installed {

constexpr std::string_view docs = R"(Another major version of the library is installed than the one that is needed.

A new soname means that the interface changed. A symlink from one to the other may get past the loader, and then
crashes or gives wrong results. Install the needed version beside the other, or build again against what is there.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const LibraryMissing* missing = plainly_missing(symptom);
  if (!missing) return;
  const Process& process = *missing->process;
  const Candidates others = other_releases(facts, process, missing->name());
  if (others.empty()) return;

  Strings names, evidence{needed_by(*missing->search)};
  for (const Candidate& other : others) {
    names.push_back("`" + other.image->binary().soname.value_or(name_of(other.path)) + "`");
    if (names.size() <= 3) evidence.push_back("found " + with_reason(other));
  }
  evidence = evidence + rejected_copies(candidates_for(facts, process, *missing->search));
  evidence.emplace_back("versions with different sonames are not interchangeable, so a symlink between them is no fix");
  out.add({.title = formatted("`{}` is needed, but this machine has only {}", missing->name(), listing(names)),
           .evidence = std::move(evidence),
           .proposals =
               Proposals{{formatted("get or make a build of {} for {}", missing->needer().name(), names.front())}} +
               ways_to_install(process, missing->name()),
           .cause = others.front().folder(),
           .subject = "`" + missing->name() + "`"});
}

extern const Rule rule{"other-major-installed", Family::wrong_major, Rank::general, docs, check};

}  // namespace ldcuda::rules::other_major_installed
