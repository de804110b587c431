#pragma once

#include "src/diff/traits.h"

namespace ldcuda {

struct Side {
  std::string name;
  Machine machine;
  NamedTargets targets;
};

// The differences that change an outcome, and the smallest change that makes `here` behave as `reference` does.
Report compare_two(Side reference, Side here, const DiagnosisOptions& options);

struct Member {
  std::string name;
  Traits traits;
};

// Groups the machines that are equal, and says how each smaller group differs from the largest.
Report compare_many(const std::vector<Member>& members);

}  // namespace ldcuda
