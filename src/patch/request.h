#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ldcuda::patch {

// What the command line asks for. Names are removed first, then replaced, then added.
struct Request {
  enum class RunPath : std::uint8_t { keep, none, rpath, runpath };
  struct Replacement {
    std::string old_name;
    std::string new_name;
  };

  std::string input;
  std::string output;
  RunPath run_path_kind = RunPath::keep;
  std::string run_path;
  std::vector<std::string> remove_needed;
  std::vector<Replacement> replace_needed;
  std::vector<std::string> add_needed;
  std::optional<std::string> interpreter;
  bool clear_exec_stack = false;

  // For Mach-O, with `replace_needed`.
  std::vector<std::string> remove_rpaths;
  std::vector<std::string> add_rpaths;
  std::optional<std::string> install_name;
  bool sign = false;
};

}  // namespace ldcuda::patch
