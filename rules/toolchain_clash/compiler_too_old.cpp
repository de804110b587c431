#include <ldcuda/rule.h>

#include "src/logs/log.h"

namespace ldcuda::rules::compiler_too_old {

constexpr std::string_view docs =
    R"(The compiler or CMake is too old for a language standard or an option that the build asks for.

nvcc knows C++17 from CUDA 11 and C++20 from CUDA 12, and CMake can ask it for C++17 from 3.18. An old nvcc in `/usr/bin`
often comes before a newer toolkit on `PATH`. Only a log shows this.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const Message* message = reported_as(symptom, Said::feature_removed);
  if (!message || !(message->has("standard") || contains(message->anchor, "dialect"))) return;
  const std::string standard = message->has("standard") ? "C++" + (*message)["standard"] : (*message)["feature"];
  out.add({.title = formatted("the build needs {}, which this compiler is not given or does not have", standard),
           .proposals = {
               {"put a newer compiler and CMake first on PATH, and take any older -std out of the build's flags"}}});
}

extern const Rule rule{"compiler-too-old", Family::toolchain_clash, Rank::exact, docs, check};

}  // namespace ldcuda::rules::compiler_too_old
