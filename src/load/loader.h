#pragma once

#include "src/load/process.h"

namespace ldcuda {

struct Dlopen {
  std::string name;
  const Object* caller = nullptr;  // Null for the program.
  bool global = false;             // RTLD_GLOBAL
  bool lazy = false;               // RTLD_LAZY: a function that is missing does not fail the call.
  // The program goes on if this fails, so its symptoms are not the process's, and what it mapped goes away again.
  bool may_fail = false;
  // It is known to have worked, so nothing that the model holds against it counts.
  bool done = false;
};

// A start-up, and then a list of dlopens. The last of them is the target; without any, the program is.
struct Plan {
  std::string program;  // Empty for a stand-in that needs only the C library of `interpreter`.
  std::string interpreter;
  std::vector<Dlopen> openings;
  std::vector<std::pair<std::string, std::string>> variables;  // Set by `#!/usr/bin/env NAME=VALUE`.
  std::map<std::string, std::string> supposed;  // Files that a running process is known to have for these names.
  std::optional<Python> python;
  bool python_unknown = false;  // The target needs a Python, and none was found.

  // What was wrong before any loader could run. With neither program nor interpreter, that is all there is.
  Symptoms symptoms;
  Gaps gaps;
};

struct Opening {
  const Search* search = nullptr;
  Scope scope;  // The library and all that it needs, breadth first.
  Symptoms symptoms;

  const Object* object() const { return search->result; }
  bool succeeded() const { return search->result && !has_error(symptoms); }
};

// What the loader would do. Nothing is executed.
std::shared_ptr<Process> load(const Machine& machine, const Plan& plan);

// One more dlopen. The process must have reached its loader: `traits` is set.
Opening open_library(Process& process, const Dlopen& request);

// The lists that a bare name asked for by `needer` is sought in, in order.
std::vector<SearchList> search_order(const Process& process, const Object& needer);

// Whether this process's loader could map the file as a library.
Defect library_defect(const Process& process, const Opened& file);

// The other files that the search would have met had it gone on. A caller with many searches keeps `real_folders`.
using RealFolders = std::unordered_map<std::string, std::string>;
std::vector<Try> shadowed_copies(const Process& process, const Search& search, RealFolders* real_folders = nullptr);

// Whether `provider` has a definition that this process's loader binds such a reference to.
bool satisfies(const Process& process, const Image& provider, std::string_view symbol, std::string_view version);

}  // namespace ldcuda
