#pragma once

#include "src/link/link_job.h"

namespace ldcuda {

// Will what a link writes load? `image` is put in the place of Build::output; without it, the file there is judged.
//
// This is milder than `explain`, because the result may be meant for another place. A library that only lacks a run
// path is a warning, a driver that is absent is a note, and a shared library may leave symbols to its host.
// With `incomplete`, some of the result's own symbols are unknown.
Observation judge_result(const Machine& machine, const LoadJudge& judge, const std::shared_ptr<const Build>& build,
                         std::shared_ptr<const Image> image, bool incomplete = false);

}  // namespace ldcuda
