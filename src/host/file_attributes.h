#pragma once

namespace ldcuda {

// Gives one open file the owner, extended attributes and mode of another. Throws std::system_error.
void copy_attributes(int source, int target);

}  // namespace ldcuda
