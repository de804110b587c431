#pragma once

#include "src/host/machine.h"

// What may go into a file that its maker will send to strangers. Both work from lists of what is needed, so that
// whatever nobody thought of stays out.
namespace ldcuda {

// The variables that matter to loading and building.
Environment variables_to_record(const Machine& machine);

// The lines of a settings file that the models read. None for any other file.
std::optional<std::string> text_to_record(const std::string& path, const std::string& text);

}  // namespace ldcuda
