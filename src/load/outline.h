#pragma once

#include <ldcuda/report.h>

#include "src/load/process.h"

// A process in the plain terms of a report.
namespace ldcuda {

// The copies that each search passed by. Finding them costs more looks at the disk.
using Shadows = std::unordered_map<const Search*, std::vector<Copy>>;
Shadows shadows_in(const Process& process);

// Every loaded file, in load order.
std::vector<LoadedFile> loaded_files(const Process& process, const Shadows& shadows = {});

// Who needs whom. Each library's own needs stand under the request that loaded it.
std::vector<TreeNode> dependency_tree(const Process& process, const Shadows& shadows);

// "./app loads: 3 libraries, 41 symbols".
std::string summary_of(const Process& process, const std::string& target);

}  // namespace ldcuda
