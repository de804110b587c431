#pragma once

#include "src/logs/sieve.h"
#include "src/postmortem/confirm.h"

namespace ldcuda {

// The cause of the failure in a log that the sieve has read to its end. Without `here`, the log alone is used.
Report postmortem(Sieve& sieve, const Here* here);

}  // namespace ldcuda
