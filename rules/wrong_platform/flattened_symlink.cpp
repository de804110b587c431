#include "rules/support/bad_files.h"
#include "rules/support/load_rule.h"

namespace ldcuda::rules::flattened_symlink {

constexpr std::string_view docs = R"(A symlink was stored as a small text file that holds its target's name.

Git with `core.symlinks=false`, zip archives, wheels and Windows file shares do that. The loader says "file too short".)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto bad = bad_file_in(symptom);
  if (!bad || !bad->is(Content::link_text)) return;
  const std::string& target = bad->binary()->first_line;

  Finding finding = finding_for(facts, *bad, formatted("a symlink to `{}` that was turned into a text file", target));
  if (facts.files().status(join_path(parent_of(bad->path), target)).is_file())
    finding.proposals.insert(finding.proposals.begin(), {"make it a symlink again", {MakeLink{bad->path, target}}});
  finding.proposals.push_back({"unpack or check out the files again in a way that keeps symlinks, such as tar"});
  out.add(std::move(finding));
}

extern const Rule rule{"flattened-symlink", Family::wrong_platform, Rank::specific, docs, check};

}  // namespace ldcuda::rules::flattened_symlink
