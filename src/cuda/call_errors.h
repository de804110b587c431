#pragma once

#include "src/cuda/symptoms.h"
#include "src/host/machine.h"

namespace ldcuda {

// The symptom that a failed call stands for. Null if it is no matter of linking or loading. Unless the call failed
// elsewhere, this machine's driver tells apart the causes that share a code.
std::shared_ptr<CudaSymptom> interpret(const Machine& machine, const CudaCallFailed& call);

// What such an error usually means where `interpret` has no answer. Empty if the tables lack it.
std::string usual_cause(const CudaCallFailed& call);

// The cells of data/cuda/errors.table.
std::vector<Strings> error_rows();

}  // namespace ldcuda
