#include "rules/support/bad_files.h"
#include "rules/support/load_rule.h"

namespace ldcuda::rules::noexec_mount {

constexpr std::string_view docs = R"(A program or library lies on a file system that is mounted `noexec`.

`/tmp`, `/dev/shm` and shared home folders often are. The loader says "failed to map segment from shared object", and
the shell "Permission denied". For a library that is unpacked at run time, set `TMPDIR` to another folder.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* file = symptom.as<UnusableFile>();
  const auto bad = file && file->why == UnusableFile::Why::noexec_mount
                       ? BadFile{file->path, file->file, Defect::noexec_mount}
                       : bad_file_in(symptom);
  if (!bad || bad->defect != Defect::noexec_mount) return;

  Finding finding = finding_for(facts, *bad, "on a file system that is mounted noexec");
  finding.proposals.push_back(
      {"move it to a file system that allows execution, or have this one mounted without noexec"});
  out.add(std::move(finding));
}

extern const Rule rule{"noexec-mount", Family::refused, Rank::specific, docs, check};

}  // namespace ldcuda::rules::noexec_mount
