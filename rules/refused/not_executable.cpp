#include "rules/support/load_rule.h"

namespace ldcuda::rules::not_executable {

constexpr std::string_view docs = R"(The program's file lacks the permission to execute it.

Zip archives, downloads and some file shares lose that bit.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const auto* file = symptom.as<UnusableFile>();
  if (!file || file->why != UnusableFile::Why::not_executable) return;

  out.add({.title = formatted("{} lacks the permission to execute it", file->path),
           .evidence = {formatted("its mode is {:03o}", file->file.node.mode)},
           .proposals = {{"make it executable", {AddPermission{file->path, 0111}}}}});
}

extern const Rule rule{"not-executable", Family::refused, Rank::general, docs, check};

}  // namespace ldcuda::rules::not_executable
