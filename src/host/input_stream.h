#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace ldcuda {

// Hands a file or a pipe to `reader` piece by piece, to its end. "-" is standard input. Throws Refusal.
void read_stream(const std::string& path, const std::function<void(std::string_view)>& reader);

}  // namespace ldcuda
