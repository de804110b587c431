#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::cudnn_version_unread {

constexpr std::string_view docs = R"(A build script looks for cuDNN's version in `cudnn.h`, where it no longer is.

From cuDNN 8 on, `CUDNN_MAJOR` is in `cudnn_version.h`. An older script finds no version, and rejects a new cuDNN as too
old. Only a log shows this.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  if (!reported_as(symptom, Said::version_unread)) return;
  out.add(
      {.title =
           "the build script cannot read cuDNN's version: it looks in cudnn.h, and cuDNN 8 moved it to cudnn_version.h",
       .proposals = {{"use a newer release of the project, or make its script read cudnn_version.h"}}});
}

extern const Rule rule{"cudnn-version-unread", Family::toolchain_clash, Rank::exact, docs, check};

}  // namespace ldcuda::rules::cudnn_version_unread
