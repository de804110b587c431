#pragma once

#include <ldcuda/macho.h>

#include "formats/bytes.h"

namespace ldcuda {

// A text stub, which stands for a library in a link. It has one slice for each library and target that it describes.
struct TextStub {
  MachO facts;
  std::vector<std::vector<MachExport>> exports;  // Of each slice, sorted by name.
};

// Reads versions 1 to 5. Throws Malformed, also for a file that is no stub.
TextStub read_tbd(Bytes file);

}  // namespace ldcuda
