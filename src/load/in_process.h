#pragma once

#include "src/load/loader.h"

// A running process as the loader's model sees it.
namespace ldcuda {

// Whether the plan's program is the one that runs in the machine's process.
bool is_running_program(const Machine& machine, const Plan& plan);

// Makes the plan load first all that the process has mapped.
void add_mapped_libraries(const Machine& machine, Plan& plan);

// /proc does not say which libraries were opened with RTLD_GLOBAL. Turns the symbols that hang on that into gaps.
void doubt_mapped_symbols(Process& process);

}  // namespace ldcuda
