#pragma once

#include <ldcuda/edit.h>

#include "src/fix/journal.h"

// Makes edits for real. Only `fix` calls this. Everything here throws Refusal.
namespace ldcuda {

// Makes one edit of files on the machine with this root, and says how to take it back.
UndoSteps carry_out(const std::string& root, const Edit& edit);

void undo(const UndoStep& step);

// "put back the original /app/libx.so".
std::string describe(const UndoStep& step);

}  // namespace ldcuda
