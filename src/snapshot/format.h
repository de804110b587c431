#pragma once

#include <string_view>

// What the writer and the reader of snapshots agree on, beside src/snapshot/fields.h.
namespace ldcuda::stored {

constexpr std::string_view format_name = "ldcuda-snapshot";
// It changes only if an older reader would get a wrong answer from a newer file. Added keys do not change it.
constexpr int format_version = 1;

// An import is two numbers: its symbol, and these flags plus `per_version` times its version need, counted from 1.
constexpr int import_weak = 1, import_copied = 2, import_lazy = 4, import_unused = 8, per_version = 16;

}  // namespace ldcuda::stored
