#pragma once

#include "src/link/link_job.h"

namespace ldcuda {

// Will this compile or link command work? It may be asked on many machines, and remembers what it has run.
class BuildCheck {
public:
  BuildCheck(LoadJudge judge, bool trusted) : judge_(std::move(judge)), trusted_(trusted) {}

  // Throws Refusal for a command that cannot be checked. `build` gets what became known about it.
  Observation observe(const Machine& machine, const Strings& command, std::shared_ptr<const Build>& build);

private:
  LoadJudge judge_;
  bool trusted_;
  Toolbench tools_;
};

}  // namespace ldcuda
