#pragma once

#include <ldcuda/text.h>

// From text as people save it to the lines that the tools printed.
namespace ldcuda {

struct Excerpt {
  std::size_t first_line = 1;
  std::string text;
};

struct LogLine {
  std::size_t number = 0;  // As an editor counts. The lines inside one string literal share it.
  std::string text;
};
using LogLines = std::vector<LogLine>;

// Without blank lines, the prefixes of CI systems, containers and mail, escapes, and typographic quotes.
LogLines clean_lines(const std::vector<Excerpt>& excerpts);

struct Unwrapped {
  Excerpt text;
  std::size_t width = 0;
};

// The same text with the lines joined that a terminal broke at its width. None if there is no sign of that.
std::optional<Unwrapped> unwrapped(const std::vector<Excerpt>& excerpts);

}  // namespace ldcuda
