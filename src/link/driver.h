#pragma once

#include "src/link/command.h"
#include "src/link/link_job.h"

// Puts questions to a compiler driver, and has it do real work in the temporary folder. Private to src/link.
namespace ldcuda {

struct DriverRun {
  const Machine& machine;
  Toolbench& tools;
  std::shared_ptr<Build> build;
  Command command;  // Its program is a path, and its response files are read.
};

// Asks nvcc which toolkit and host compiler it takes.
void ask_nvcc(DriverRun& run);

// Tells each rejected GPU architecture which ones this nvcc knows.
void list_architectures(DriverRun& run, const Symptoms& symptoms);

// Runs the command, or the given part of its arguments, with every output in the temporary folder.
const ChildResult& run_aside(DriverRun& run, const std::vector<Argument>& arguments, std::string_view output_name,
                             std::string& output);

// Compiles one source with the command's flags, and notes the CUDA headers that it includes. `language` is -x, or null.
Symptoms compile(DriverRun& run, const std::string& source, const Argument* language, std::string& object);

// Fills in the link editor and its arguments, from a command that has no sources.
Symptoms ask_for_link_line(DriverRun& run, LinkJob& job);

}  // namespace ldcuda
