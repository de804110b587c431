#pragma once

#include "src/diagnosis/diagnosis.h"

// What `--module` says beyond the extension modules: whether the package is whole, and can reach a GPU.
namespace ldcuda {

// The summary is empty if there is nothing to say of either.
Report diagnose_package(const Machine& machine, const Python& python, const std::string& module,
                        const DiagnosisOptions& options);

// Adds that to the answer for modules which all load.
void merge_package(Report& modules, const Report& package);

}  // namespace ldcuda
