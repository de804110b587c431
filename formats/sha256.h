#pragma once

#include <string>
#include <string_view>

namespace ldcuda {

// The 32 bytes of the SHA-256 digest (FIPS 180-4).
std::string sha256(std::string_view data);

}  // namespace ldcuda
