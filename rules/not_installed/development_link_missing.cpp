#include "rules/support/load_rule.h"

namespace ldcuda::rules::development_link_missing {

constexpr std::string_view docs =
    R"(A library is needed by its unversioned name, and only a versioned file is installed.

`libx.so` is the link that a development package adds. A file that needs that name was linked against a library
without a soname, so nothing says which release it expects.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const LibraryMissing* missing = plainly_missing(symptom);
  if (!missing || !missing->name().ends_with(".so")) return;
  const Process& process = *missing->process;
  const Candidates& same = candidates_for(facts, process, *missing->search);
  if (!same.empty() && same.front().serves()) return;

  for (const Candidate& other : other_releases(facts, process, missing->name())) {
    const std::string name = name_of(other.path);
    if (!name.starts_with(missing->name() + ".")) continue;
    Proposals ways{linking(join_path(other.folder(), missing->name()), other.path)};
    if (may_edit(process, missing->needer()) && missing->search->request == Request::needed) {
      const Proposal rename{formatted("make {} need {}", missing->needer().name(), name),
                            {PatchBinary{.file = missing->needer().path, .replace_needed = {{missing->name(), name}}}}};
      ways.insert(is_system_path(other.path) ? ways.begin() : ways.end(), rename);
    }
    ways.push_back({formatted("install the development package of {}, which has that link", name)});
    out.add({.title = formatted("`{}` is not installed, only `{}`", missing->name(), name),
             .evidence = {needed_by(*missing->search), "found " + with_reason(other)},
             .proposals = std::move(ways)});
    return;
  }
}

extern const Rule rule{"development-link-missing", Family::not_installed, Rank::general, docs, check};

}  // namespace ldcuda::rules::development_link_missing
