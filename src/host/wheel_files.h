#pragma once

#include "src/host/file_system.h"

namespace ldcuda {

// Where an install would put a wheel's files.
struct WheelLayout {
  std::string prefix;  // A folder directly under the root, which the machine does not have.
  std::string site;    // Below the prefix.
};

// The files of `below` as they would be with the wheel installed. Nothing is written: an entry is inflated into memory
// when it is first opened. `archive` is a path on the machine that ldcuda runs on, and `shown` its name in messages.
// This function, and the result's `open` and `text`, throw Refusal if the archive is unsound.
SharedFiles wheel_files(SharedFiles below, const std::string& archive, const std::string& shown,
                        const WheelLayout& layout);

}  // namespace ldcuda
