#pragma once

#include <ldcuda/finding.h>

#include "src/nearby/candidates.h"
#include "src/nearby/spelling.h"

// Search paths that were meant to lead to a library and do not.
namespace ldcuda {

// The symptom, if it is a bare name that no search found and no bad file stopped.
const LibraryMissing* plainly_missing(const Symptom& symptom);

struct PathSlip {
  SearchList list;
  const SearchFolder* element = nullptr;
  Respelling meant;
  Candidate copy;
};

// The elements of the searched lists whose likely meaning holds a serving copy.
std::vector<PathSlip> path_slips(const Facts& facts, const LibraryMissing& missing);

// Writes the element as it was meant.
Proposals ways_to_respell(const Process& process, const PathSlip& slip);

// A line of a shell's start-up file that gives LD_LIBRARY_PATH a folder with a serving copy.
struct StartupLine {
  std::string place;  // "/home/ada/.bashrc:12"
  bool exported = false;
  Candidate copy;
};
std::optional<StartupLine> startup_line_for(const Facts& facts, const LibraryMissing& missing);

}  // namespace ldcuda
