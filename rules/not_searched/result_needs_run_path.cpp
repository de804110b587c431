#include "rules/support/link_rule.h"

namespace ldcuda::rules::result_needs_run_path {

constexpr std::string_view docs = R"(The link works, but the loader will not find one of the result's libraries.

`-L` leaves no trace in the output, and nvcc adds no run path. Record the folder with `-Wl,-rpath,FOLDER`. This is a
warning, because the library may be installed, or on `LD_LIBRARY_PATH`, by the time that the result runs.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* lack = symptom.as<ResultLacksLibrary>();
  if (!lack || !lack->taken.empty()) return;
  Strings folders = words(lack->folder, "");
  if (folders.empty())
    for (const NearbyFile& copy : loadable_near(facts, *lack->build, lack->name)) folders.push_back(copy.folder());
  if (folders.empty()) return;
  Proposals proposals;
  for (const std::string& folder : folders)
    if (proposals.size() < 10) proposals = proposals + ways_to_run_with(facts, *lack, folder);
  const Build& build = *lack->build;
  out.add({.title = formatted("{} will not find `{}` without a run path", result_name(build), lack->name),
           .evidence = {lack->needer.empty() ? "" : lack->needer + " needs it",
                        formatted("it is in {}, where the loader does not look", folders.front()),
                        build.run_path.empty() ? "-L is not remembered at run time; -rpath is"
                        : has(build.run_path, folders.front())
                            ? "that folder is in the RUNPATH, which does not serve a library's own dependencies"
                            : "the run path is " + join(build.run_path, ":")},
           .proposals =
               build.command.empty() ? proposals + Proposals{{"link with -Wl,-rpath," + folders.front()}} : proposals,
           .cause = folders.front(),
           .subject = "`" + lack->name + "`",
           .severity = Severity::warning});
}

extern const Rule rule{"result-needs-run-path", Family::not_searched, Rank::specific, docs, check};

}  // namespace ldcuda::rules::result_needs_run_path
