#pragma once

#include <string>
#include <string_view>

// Files that ldcuda itself reads and writes in one piece. All of these throw Refusal.
namespace ldcuda {

// It may be a pipe, and "-" is standard input.
std::string read_whole_file(const std::string& path);

// Afterwards the path holds all of `text`, or is as it was. "-" is standard output.
void write_output(const std::string& path, std::string_view text);

std::string host_name();

}  // namespace ldcuda
