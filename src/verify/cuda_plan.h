#pragma once

#include "src/load/target.h"
#include "src/verify/load_trial.h"

// Which libraries `verify` opens, and what the models expect of each.
namespace ldcuda {

struct CudaQuestion {
  Target target;  // Without a path, the question is about the plainest of programs.
  std::string shown;
  bool with_gpu = true;
  std::string likely_cudnn;  // The soname to ask for if the loader finds none.
};

struct WantedLibrary {
  std::string step;  // The probe's: "driver", "runtime", "cublas" or "cudnn".
  Strings names;     // Tried in turn.
  const Search* search = nullptr;
  Symptoms symptoms;  // Of opening it.

  const Object* object() const { return search ? search->result : nullptr; }
};

struct CudaPlan {
  Observation seen;
  const Process* process = nullptr;
  Loading loading;  // Of the target, before any of the libraries is asked for.
  // The target needs the driver, which --no-gpu does without. So the probe opens its libraries alone, by their paths.
  bool without_target = false;
  std::vector<WantedLibrary> libraries;

  // Null if it is not asked for.
  const WantedLibrary* wanted(std::string_view step) const;
};

CudaPlan plan_cuda(const Machine& machine, const CudaQuestion& question);

// The soname of the cuDNN that is installed nearest to the user, reachable or not.
std::string installed_cudnn(const Machine& machine, const Target& target);

}  // namespace ldcuda
