#pragma once

#include <ldcuda/edit.h>

#include <cstdint>
#include <string>
#include <vector>

namespace ldcuda {

enum class Severity : std::uint8_t { error, warning, note };

enum class Family : std::uint8_t {
  not_searched,
  wrong_copy,
  not_installed,
  wrong_major,
  link_line,
  wrong_platform,
  runtime_too_old,
  abi_mismatch,
  toolchain_clash,
  refused,
  driver_library,
  driver_version,
  gpu_arch,
  mixed_toolkits,
};

std::string_view to_string(Severity severity);
std::string_view to_string(Family family);

// Something that could not be read or run. Unknown is not absent.
struct Gap {
  std::string subject;
  std::string reason;     // Follows the subject: "could not be read".
  bool decisive = false;  // The verdict hangs on it.

  bool operator==(const Gap&) const = default;
};
using Gaps = std::vector<Gap>;

void add_gap(Gaps& gaps, Gap gap);

// What a rule suggests. Only src/fix may call it proven.
//
// With `edits`, it is tried in an overlay and dropped if it does not help. Of those that change the same kind of thing
// (variables, files, or the command) only the first proven one is shown, so a rule may list many, best first.
// Without edits it is advice, such as an install, and `shell` is shown as it is. Without a title it is nothing.
struct Proposal {
  std::string title;
  Edits edits;
  std::string shell;
};
using Proposals = std::vector<Proposal>;

struct Fix {
  std::string title;
  bool proven = false;
  std::string shell;
  Strings command;
  Edits edits;
};

struct Finding {
  std::string title;
  Strings evidence;
  Proposals proposals;
  // Findings of one rule with the same cause are folded into one. Without a cause, the title serves.
  std::string cause;
  // What stands for this finding once it is folded into another, such as "`libx.so.1`". Without it, its evidence does.
  std::string subject;

  // The engine fills in the rest. A rule may lower or raise the severity that the symptom has.
  std::optional<Severity> severity;
  std::string rule;
  Family family = Family::not_installed;
  Strings trail;  // Every step of the search, for -v.
  std::vector<Fix> fixes;
  Strings files;  // In a scan, all the files that it holds for.
};

}  // namespace ldcuda
