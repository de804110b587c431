#include "rules/support/cuda_rule.h"

namespace ldcuda::rules::gpu_not_supported {

constexpr std::string_view docs = R"(One of NVIDIA's libraries is of a release that does not support the GPU.

CUDA 13 and cuDNN 9.11 dropped the GPUs before Turing (sm_75), and CUDA 12 those before Maxwell. A library that is
older than the GPU has no machine code for it: cuDNN then fails, and the others depend on their PTX, which is a warning.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* unsupported = cuda_symptom<GpuUnsupported>(facts, symptom);
  if (!unsupported) return;
  const GpuArch gpu = unsupported->gpu;
  std::string advice = formatted("use a release of {} that supports this GPU", unsupported->cudnn ? "cuDNN" : "CUDA"),
              range;
  if (gpu.known() && unsupported->cudnn) {
    const CudnnRelease* own = cudnn_release(unsupported->version);
    const bool too_old = own && gpu.number < own->lowest_sm;
    if (own && own->lowest_sm != 0)
      range = own->highest_sm == 0 ? formatted("sm_{} and later", own->lowest_sm)
                                   : formatted("sm_{} to sm_{}", own->lowest_sm, own->highest_sm);
    for (const CudnnRelease& each : own ? cudnn_releases() : std::vector<CudnnRelease>()) {
      if (each.lowest_sm == 0 || gpu.number < each.lowest_sm || (each.highest_sm != 0 && gpu.number > each.highest_sm))
        continue;
      advice = too_old ? formatted("use cuDNN {} or older, the last that supports it", each.last)
                       : formatted("use cuDNN {} or later", each.first);
      if (!too_old) break;
    }
  } else if (gpu.known()) {
    const ToolkitRelease* first = first_release_for(gpu);
    const ToolkitRelease* last = last_release_for(gpu);
    if (last && major_of(last->cuda) < major_of(unsupported->version)) {
      advice = formatted("use a build for CUDA {} or older, the last that supports it", last->cuda);
    } else if (first) {
      advice = formatted("use a build for CUDA {} or later, the first with code for it", first->cuda);
    }
  }
  out.add({.title = unsupported->summary(),
           .evidence = {unsupported->said, line_if(unsupported->file, "in use is "),
                        line_if(range, "that release supports ")},
           .proposals = {{advice}},
           .cause = formatted("{} {} {}", unsupported->cudnn, major_of(unsupported->version), gpu.number),
           .subject = name_of(unsupported->file)});
}

extern const Rule rule{"gpu-not-supported", Family::gpu_arch, Rank::exact, docs, check};

}  // namespace ldcuda::rules::gpu_not_supported
