#pragma once

#include <ldcuda/survey.h>
#include <ldcuda/symptom.h>

#include "src/host/machine.h"

// `doctor --pid`: the CUDA libraries that a running process really has.
namespace ldcuda {

// Two files of one library are in one process.
struct LoadedTwice final : Symptom {
  int pid = 0;
  std::string stem;  // "libcudnn"
  Strings copies;    // Each with its version, where that is known.

  std::string key() const override { return "twice " + stem; }
  std::string summary() const override {
    return formatted("process {} has loaded {} copies of {}", pid, copies.size(), stem);
  }
  Family likely_family() const override { return Family::mixed_toolkits; }
};

struct DeletedSinceLoaded final : Symptom {
  int pid = 0;
  std::string path;
  bool replaced = false;  // Another file has its name now.

  std::string key() const override { return "deleted " + path; }
  std::string summary() const override {
    return formatted("{} was {} after process {} loaded it", path, replaced ? "replaced" : "deleted", pid);
  }
  Family likely_family() const override { return Family::wrong_copy; }
};

// Both do nothing unless the machine is a running process.
std::vector<Survey::Choice> loaded_cuda_libraries(const Machine& machine);
void check_loaded_libraries(const Machine& machine, Symptoms& symptoms);

}  // namespace ldcuda
