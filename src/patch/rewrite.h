#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ldcuda::patch {

// The output, as changes to the input. Whatever lies between the pieces is zero.
struct Rewrite {
  struct Copy {
    std::uint64_t from = 0;
    std::uint64_t to = 0;
    std::uint64_t size = 0;
  };
  struct Write {
    std::uint64_t offset = 0;
    std::string bytes;
  };

  std::vector<Copy> copies;
  std::vector<Write> writes;  // Made after the copies.
};

// `output` is a path, or "-" for standard output, which must then be a regular file.
void write_output(const std::string& input, const Rewrite& rewrite, const std::string& output);

}  // namespace ldcuda::patch
