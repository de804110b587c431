#include "rules/support/load_rule.h"
#include "src/cuda/loaded.h"

namespace ldcuda::rules::loaded_twice {

constexpr std::string_view docs = R"(A running process has two copies of one CUDA library.

Each copy has its own state, and a symbol may bind to either. It happens when two packages each bring a copy, or one
opens its own by path after the loader has found another.)";

static void check(const Facts&, const Symptom& symptom, Findings& out) {
  const auto* twice = symptom.as<LoadedTwice>();
  if (!twice) return;
  out.add({.title = twice->summary(),
           .evidence = twice->copies,
           .proposals = {{"make its packages use one copy, and start it again"}}});
}

extern const Rule rule{"loaded-twice", Family::mixed_toolkits, Rank::exact, docs, check};

}  // namespace ldcuda::rules::loaded_twice
