#include "src/host/image.h"

#include <algorithm>

namespace ldcuda {

bool Image::defines(std::string_view name) const {
  std::vector<Export> found;
  return find(SymbolName(name), found) && !found.empty();
}

bool Image::macho_find(std::size_t slice, std::string_view name, std::optional<MachExport>& found) const {
  const std::vector<MachExport>* all = macho_exports(slice);
  if (!all) return false;
  if (const auto at = std::ranges::lower_bound(*all, name, {}, &MachExport::name); at != all->end() && at->name == name)
    found = *at;
  return true;
}

}  // namespace ldcuda
