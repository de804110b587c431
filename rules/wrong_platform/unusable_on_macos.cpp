#include "rules/support/mac_rule.h"

namespace ldcuda::rules::unusable_on_macos {

constexpr std::string_view docs = R"(The file that dyld or Apple's link editor meets is no Mach-O library for macOS.

It may be text, a Git LFS pointer, a download that was cut short, a library for iOS, or the wrong kind of Mach-O file:
a bundle can be opened but not linked, and a `.tbd` stub or an archive can be linked but not loaded.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto bad = bad_mac_file(facts, symptom,
                                {Rejection::not_macho, Rejection::damaged, Rejection::wrong_platform,
                                 Rejection::wrong_type, Rejection::unreadable, Rejection::not_executable});
  if (!bad) return;
  Proposal mend{formatted("install or download {} again, in its build for macOS", name_of(bad->path))};
  if (bad->why == Rejection::wrong_type) mend.title = "use a library that was linked with -dynamiclib in its place";
  if (contains(bad->detail, "64-bit offsets")) mend.title = "make it again with lipo, without -fat64";
  if (contains(bad->detail, "Git LFS")) mend.title = "fetch the real file with `git lfs pull`";
  if (bad->why == Rejection::not_executable) mend = {"make it executable", {AddPermission{bad->path, 0111}}};
  if (bad->why == Rejection::unreadable) mend = {"make it readable", {AddPermission{bad->path, 0444}}};
  if (!mend.edits.empty() && !facts.files().entry(bad->path).exists())
    mend = {mend.title, {}, "chmod a+rx " + shell_word(bad->path)};
  const Image* image = bad->process ? facts.files().open(bad->path).image : nullptr;
  if (image && image->binary().content == Content::link_text)
    mend = linking(bad->path, join_path(parent_of(bad->path), image->binary().first_line));
  out.add({.title = formatted("{} {}", bad->path, describe(*bad)),
           .evidence = bad->evidence,
           .proposals = bad->ways + Proposals{mend}});
}

extern const Rule rule{"unusable-on-macos", Family::wrong_platform, Rank::specific, docs, check};

}  // namespace ldcuda::rules::unusable_on_macos
