#include "src/host/image.h"

namespace ldcuda {

bool Image::defines(std::string_view name) const {
  std::vector<Export> found;
  return find(SymbolName(name), found) && !found.empty();
}

}  // namespace ldcuda
