#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::target_architecture_too_low {

constexpr std::string_view docs = R"(Device code uses a feature that one of its target architectures lacks.

Every architecture in the list must have it, the lowest too. Without `-arch`, nvcc compiles for an old one.
Only a log shows this.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const Message* message = reported_as(symptom, Said::architecture_too_low);
  if (!message) return;
  const std::string &feature = (*message)["feature"], &least = (*message)["arch"];
  out.add(
      {.title = least.empty()
                    ? formatted("the code uses `{}`, which its target {} lacks", feature, (*message)["target"])
                    : formatted("the code uses `{}`, which needs {}, and is compiled for an older GPU", feature, least),
       .proposals = {
           {"name only architectures that have it in -arch, CMAKE_CUDA_ARCHITECTURES or TORCH_CUDA_ARCH_LIST"},
           {"if the GPU itself is older, turn that feature off, such as bfloat16 in favour of float16"}}});
}

extern const Rule rule{"target-architecture-too-low", Family::gpu_arch, Rank::exact, docs, check};

}  // namespace ldcuda::rules::target_architecture_too_low
