#pragma once

#include <ldcuda/report.h>

namespace ldcuda {

struct TextStyle {
  bool colour = false;
  bool verbose = false;

  // Makes `text` safe for a terminal, and wraps it in an ANSI code such as "1;31" if colour is on.
  std::string paint(std::string_view code, std::string_view text) const;
};

// The findings, the gaps and the verdict. A healthy file gets one line.
std::string report_as_text(const Report& report, const TextStyle& style);

std::string tree_as_text(const std::vector<TreeNode>& roots, const TextStyle& style);

}  // namespace ldcuda
