#include "rules/support/cuda_rule.h"
#include "src/cuda/doctor.h"

namespace ldcuda::rules::cuda_variable_misspelt {

constexpr std::string_view docs = R"(A variable's name is a slip for one that CUDA or the loader reads.

Nothing reports an unknown variable, so `CUDA_VISIBLE_DEVICE` or `LD_LIBARY_PATH` silently does nothing.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* bad = symptom.as<BadVariable>();
  if (!bad || bad->why != BadVariable::Why::misspelt) return;
  const SetVariable right = bad->meant == "LD_LIBRARY_PATH" ? appended(facts.env(), bad->meant, bad->value)
                                                            : SetVariable{bad->meant, bad->value};
  out.add({.title = bad->summary(),
           .evidence = {formatted("{}={}", bad->name, bad->value)},
           .proposals = {{formatted("set {} in its place", bad->meant), {right, SetVariable{bad->name}}}}});
}

extern const Rule rule{"cuda-variable-misspelt", Family::not_searched, Rank::exact, docs, check};

}  // namespace ldcuda::rules::cuda_variable_misspelt
