#include "rules/support/load_rule.h"

namespace ldcuda::rules::variable_not_inherited {

constexpr std::string_view docs =
    R"(A shell's start-up file exports the library's folder, but this environment does not have it.

Start-up files are read by new interactive shells. A notebook, an IDE, cron, a service, `ssh HOST COMMAND` and a shell
that was opened before the edit do not read them, and `sudo` removes `LD_LIBRARY_PATH`. A run path works everywhere.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const LibraryMissing* missing = plainly_missing(symptom);
  const auto line = missing && !missing->process->secure ? startup_line_for(facts, *missing) : std::nullopt;
  if (!line || !line->exported) return;

  out.add(unsearched_copy(
      facts, *missing, line->copy,
      formatted("`{}` is in {}, which this environment's LD_LIBRARY_PATH lacks", missing->name(), line->copy.folder()),
      {formatted("{} exports it", line->place),
       facts.env().is_set("SUDO_USER")
           ? "sudo removes LD_LIBRARY_PATH"
           : "only a new interactive shell reads that file; a notebook, an IDE or a service does not"}));
}

extern const Rule rule{"variable-not-inherited", Family::not_searched, Rank::specific, docs, check};

}  // namespace ldcuda::rules::variable_not_inherited
