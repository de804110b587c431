#include "rules/support/mac_rule.h"

namespace ldcuda::rules::dylib_not_searched {

constexpr std::string_view docs = R"(A Mach-O library is on this Mac, in a folder that dyld does not search.

For an `@rpath` name dyld tries `DYLD_LIBRARY_PATH`, the `LC_RPATH`s of the file and of those above it, and the
fallback folders. `/opt/homebrew/lib` and `/usr/local/cuda/lib` are never among those. `/usr/local/lib` is, except for
a file that was built with the SDK of macOS 14 or later.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const DylibNotLoaded* missing = dylib_not_found(symptom);
  const auto failed = missing ? failed_search(facts, symptom) : std::nullopt;
  if (!failed || failed->near.serving.empty()) return;
  const DylibCopy& copy = failed->near.serving.front();
  const std::string name = name_of(missing->name);
  const bool lost_fallback = copy.folder == "/usr/local/lib" && !failed->process.dyld->is_restricted() &&
                             default_fallbacks(failed->process, *failed->search.needer, false).empty();
  const std::string why =
      lost_fallback ? "/usr/local/lib is no fallback for a file that was built with the SDK of macOS 14 or later" : "";
  out.add({.title = copy.misnamed ? formatted("`{}` is there as {}, with no symlink of that name", name, copy.path)
                                  : formatted("`{}` is in {}, where dyld does not look", name, copy.folder),
           .evidence = failed->evidence + Strings{would_serve(copy), why} + idle_variables(failed->process),
           .proposals = ways_to_load(*failed, failed->near.serving),
           .cause = copy.folder,
           .subject = "`" + name + "`"});
}

extern const Rule rule{"dylib-not-searched", Family::not_searched, Rank::general, docs, check};

}  // namespace ldcuda::rules::dylib_not_searched
