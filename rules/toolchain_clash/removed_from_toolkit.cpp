#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::removed_from_toolkit {

constexpr std::string_view docs = R"(A build uses a library, header or CMake target that newer releases no longer have.

CUDA 12.9 dropped libnvToolsExt in favour of the header-only NVTX 3, CUDA 10 `cublas_device`, and CUDA 9 `nppi`.
A project or a package's CMake files that are older than that still ask for them. Only a log shows this.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const Message* message = reported_as(symptom, Said::feature_removed);
  if (!message || !contains(lower((*message)["feature"]), "nvtoolsext")) return;
  out.add({.title = formatted("the build links `{}`, which CUDA 12.9 and later no longer have", (*message)["feature"]),
           .evidence = {"NVTX 3 replaced it, and is only headers"},
           .proposals = {{"use a newer release of the package that asks for it, or CUDA 12.8"},
                         {"or define CUDA::nvToolsExt as an interface target on CUDA::nvtx3, before find_package"}}});
}

extern const Rule rule{"removed-from-toolkit", Family::toolchain_clash, Rank::exact, docs, check};

}  // namespace ldcuda::rules::removed_from_toolkit
