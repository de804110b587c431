#pragma once

#include "src/verify/trial.h"

// Does the target really load, and with the files that the model names?
namespace ldcuda {

// `explain --verify`. `model` is the question that `explain` asks, and `shown` the target's name in the answer.
Report verify_loading(const Machine& machine, const Observer& model, const std::string& shown,
                      const ProbeOptions& options, const Diagnoser& diagnose);

// What the model says of a start and of its program's own dlopens, without what libraries open at their first use.
struct Loading {
  Strings words;  // For the probe.
  std::vector<const Object*> files;
  Symptoms errors;
};

Loading loading_of(const Process& process, const Symptoms& symptoms);

// Adds the check of the load, and what it showed. Returns whether it passed.
bool judge_loading(Trial& trial, const Process& process, const Loading& loading, const ProbeRun& run,
                   const std::string& shown);

// Where the loader found the files that the probe's steps mapped.
Strings files_of(const Machine& machine, const Strings& as_reported);

}  // namespace ldcuda
