#include "rules/support/bad_files.h"
#include "rules/support/load_rule.h"

namespace ldcuda::rules::truncated_file {

constexpr std::string_view docs = R"(An ELF file is cut short or damaged.

A download or a copy was interrupted, or the disk was full. The loader may report nothing and die of SIGBUS.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto bad = bad_file_in(symptom);
  if (!bad || !bad->is(Content::elf) || bad->binary()->damage == Damage::none) return;

  Finding finding = finding_for(facts, *bad, describe(*bad->binary()));
  finding.proposals.push_back({"install or copy it again, and check that the disk is not full"});
  out.add(std::move(finding));
}

extern const Rule rule{"truncated-file", Family::wrong_platform, Rank::specific, docs, check};

}  // namespace ldcuda::rules::truncated_file
