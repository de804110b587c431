#pragma once

#include "src/engine/facts.h"
#include "src/link/symptoms.h"
#include "src/link/toolbench.h"

// One run of a link editor, as the driver would start it. Each flavour of link editor has one function that takes it.
namespace ldcuda {

// Will the file at `path` load? The machine holds the predicted output there.
using LoadJudge = std::function<Observation(const Machine& machine, const std::string& path)>;

struct LinkJob {
  const Machine& machine;
  Toolbench& tools;
  const LoadJudge& judge;
  // Known up to the linker's name, path and release. The flavour fills in the rest, and hands it to its symptoms.
  std::shared_ptr<Build> build;

  Strings arguments;  // The link editor's, with response files read.
  Strings named;      // The inputs and -l words that the user's own command has.
  // The objects that were compiled for this check, and the source that each stands for.
  std::map<std::string, std::string> sources;
  bool device_link = false;  // nvcc adds an object that registers the device code.
  bool incomplete = false;   // A source does not exist yet, and an empty one stands in for it.
  std::string doubt;         // Why only the real link can tell, if that is known already.

  // Runs the user's link with its output in the temporary folder, and sets `output` to that path.
  std::function<const ChildResult&(std::string& output)> try_link;
};

// GNU ld, gold, lld and mold.
Observation check_elf_link(LinkJob& job);

}  // namespace ldcuda
