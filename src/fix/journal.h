#pragma once

#include <ldcuda/text.h>

#include "src/host/machine.h"

// What `fix` has done for one target, so that `fix --undo` can take it back. docs/fixes.md has the format.
namespace ldcuda {

// Paths are those of the machine that ldcuda runs on.
struct UndoStep {
  std::string action;  // "restore", "unlink", "relink", "rename", "chmod", "remove" or "ldconfig".
  std::string path;
  std::string argument;
};
using UndoSteps = std::vector<UndoStep>;

std::string journal_path(const std::string& real_target);

// In the order in which the changes were made. Throws Refusal if the journal is damaged, newer, or another user's.
UndoSteps read_journal(const Machine& host, const std::string& path);
// With no steps, it removes the journal.
void write_journal(const std::string& path, const UndoSteps& steps);

}  // namespace ldcuda
