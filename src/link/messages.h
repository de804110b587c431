#pragma once

#include "src/host/child_process.h"
#include "src/link/symptoms.h"

namespace ldcuda {

// What a compiler or link editor that was just run, in English and with mangled names, failed on. Never empty.
// `step` says what it was doing: "compiling main.c".
Symptoms symptoms_of_run(const ChildResult& result, const std::string& step, const std::shared_ptr<const Build>& build);

}  // namespace ldcuda
