#include "formats/bytes.h"

#include <ldcuda/text.h>

namespace ldcuda {

void Bytes::out_of_bounds(const char* what, std::uint64_t offset) {
  throw Malformed(formatted("offset {:#x} of {} is out of bounds", offset, what));
}

}  // namespace ldcuda
