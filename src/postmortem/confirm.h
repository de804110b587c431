#pragma once

#include "src/diagnosis/diagnosis.h"
#include "src/postmortem/suspects.h"

namespace ldcuda {

// The machine that ldcuda runs on, as the place where the log may have been written.
struct Here {
  const Machine& machine;
  DiagnosisOptions options;
  Strings command;  // The one that `ldcuda run` watched, if it did.
};

struct Confirmation {
  Report report;
  std::string how;  // "./app fails here in the same way".
};

// Asks the live models about the files and the command that the log names. There is an answer only if they see the
// failure that the message reports. `families` are those that the log alone makes likely.
std::optional<Confirmation> confirm(const Log& log, const Message& message, const std::vector<Family>& families,
                                    const Here& here, Gaps& gaps);

// Where a build misses a library, header or tool and the log has no command to check, what this machine has of it.
std::optional<Finding> look_around(const Scene& scene, const Here& here);

}  // namespace ldcuda
