#pragma once

#include <ldcuda/text.h>

namespace ldcuda {

// The words of a response file, or of a line that `gcc -###` prints. Blanks part them, quotes of either kind group
// them, and a backslash takes the next character as it is, also inside quotes.
Strings read_response_file(std::string_view text);

}  // namespace ldcuda
