#include "rules/support/mac_rule.h"

namespace ldcuda::rules::dylib_other_version {

constexpr std::string_view docs = R"(A Mach-O file needs one version of a library, and another is installed.

The version is part of the name, as in `libicuuc.73.dylib`. Homebrew removes the old one when it upgrades. A symlink
from one version to another may load, and then crash or compute wrongly.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const DylibNotLoaded* missing = dylib_not_found(symptom);
  const auto failed = missing ? failed_search(facts, symptom) : std::nullopt;
  if (!failed || !failed->near.serving.empty() || failed->near.other_versions.empty()) return;
  const std::string name = name_of(missing->name), other = failed->near.other_versions.front();
  const std::string needer = failed->search.needer->name();
  out.add({.title = formatted("`{}` is needed, but the installed version is `{}`", name, name_of(other)),
           .evidence = failed->evidence + Strings{"found " + listing(failed->near.other_versions),
                                                  is_cuda_dylib(name) ? cuda_on_macos_ended() : ""},
           .proposals = {{formatted("build or install {} again, against {}", needer, other)},
                         {formatted("or install the version that has {} beside it", name)}},
           .cause = parent_of(other),
           .subject = "`" + name + "`"});
}

extern const Rule rule{"dylib-other-version", Family::wrong_major, Rank::general, docs, check};

}  // namespace ldcuda::rules::dylib_other_version
