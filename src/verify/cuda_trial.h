#pragma once

#include "src/verify/cuda_plan.h"
#include "src/verify/trial.h"

namespace ldcuda {

// `ldcuda verify`: opens the driver, the runtime, cuBLAS and cuDNN, and runs a convolution on each GPU.
Report verify_cuda(const Machine& machine, CudaQuestion question, const ProbeOptions& options,
                   const Diagnoser& diagnose);

}  // namespace ldcuda
