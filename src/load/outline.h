#pragma once

#include <ldcuda/report.h>

#include "src/load/process.h"

// A process in the plain terms of a report.
namespace ldcuda {

// Every loaded file, in load order. Finding the copies that each shadows costs more looks at the disk.
std::vector<LoadedFile> loaded_files(const Process& process, bool with_shadows);

// Who needs whom. Each library's own needs stand under the request that loaded it.
std::vector<TreeNode> dependency_tree(const Process& process);

// "./app loads: 3 libraries, 41 symbols".
std::string summary_of(const Process& process, const std::string& target);

}  // namespace ldcuda
