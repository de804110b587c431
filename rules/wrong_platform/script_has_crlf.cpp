#include "rules/support/load_rule.h"

namespace ldcuda::rules::script_has_crlf {

constexpr std::string_view docs =
    R"(A script has Windows line ends, so the kernel looks for an interpreter whose name ends in a carriage return.

Git on Windows writes them unless `.gitattributes` says `*.sh text eol=lf`.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const auto* bad = symptom.as<BadInterpreter>();
  if (!bad || bad->image->binary().content != Content::script || !bad->image->binary().first_line.ends_with('\r'))
    return;

  out.add({.title = formatted("{} has Windows line ends (CRLF)", bad->program),
           .evidence = {formatted("the kernel takes the carriage return as part of `{}`",
                                  trim(bad->image->binary().first_line))},
           .proposals = {
               {"give it Unix line ends", {MendScript{bad->program}}},
               {"get the file again without a change of line ends; in Git, `*.sh text eol=lf` in .gitattributes"}}});
}

extern const Rule rule{"script-has-crlf", Family::wrong_platform, Rank::specific, docs, check};

}  // namespace ldcuda::rules::script_has_crlf
