#include "rules/support/load_rule.h"

namespace ldcuda::rules::search_path_mistyped {

constexpr std::string_view docs = R"(A search path was meant to name the library's folder, and does not.

The loader takes each element as it is. It expands no `~`, variable or `*`, strips no quotes or blanks, splits only at
colons, does not look into subfolders, and reads a relative folder from the working folder.)";

static std::string reason_for(const PathSlip& slip) {
  switch (slip.meant.slip) {
    case Respelling::Slip::not_expanded: return "the loader expands no ~, $VARIABLE or *";
    case Respelling::Slip::stray_characters:
      return "the loader takes quotes, blanks and carriage returns as part of the name";
    case Respelling::Slip::wrong_separator: return "folders must be separated by colons";
    case Respelling::Slip::names_the_file: return "that is a file, and the loader wants its folder";
    case Respelling::Slip::relative:
      return "a relative folder is read from the working folder, not from the file's own";
    case Respelling::Slip::one_level_off: return "the loader looks in that folder alone, not below or beside it";
    default: return "there is no such folder";
  }
}

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const LibraryMissing* missing = plainly_missing(symptom);
  if (!missing || missing->process->secure) return;
  const std::vector<PathSlip> slips = path_slips(facts, *missing);
  // An outright slip says more than a folder that merely lies near.
  const auto slip = std::ranges::min_element(slips, {}, [](const PathSlip& each) { return each.meant.slip; });
  if (slip == slips.end()) return;

  out.add(unsearched_copy(facts, *missing, slip->copy,
                          formatted("`{}` is in {}, but {} says `{}`", missing->name(), slip->copy.folder(),
                                    describe(slip->list.step, slip->list.owner), slip->element->written),
                          {reason_for(*slip), slip->copy.path + " would serve"},
                          ways_to_respell(*missing->process, *slip)));
}

extern const Rule rule{"search-path-mistyped", Family::not_searched, Rank::specific, docs, check};

}  // namespace ldcuda::rules::search_path_mistyped
