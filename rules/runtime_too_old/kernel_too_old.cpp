#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::kernel_too_old {

constexpr std::string_view docs = R"(A program's glibc needs a newer Linux kernel than the one that runs.

A container or a static program brings its own glibc, but shares the host's kernel. Only a log shows this.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const Message* message = reported_as(symptom, Said::system_too_old);
  if (!message || (*message)["system"] != "Linux") return;
  out.add({.title = "the program's glibc needs a newer kernel than this machine runs",
           .proposals = {{"use an image or a build that is based on an older system, or a newer host"}}});
}

extern const Rule rule{"kernel-too-old", Family::runtime_too_old, Rank::exact, docs, check};

}  // namespace ldcuda::rules::kernel_too_old
