#pragma once

#include <string>
#include <vector>

#include "formats/bytes.h"

// Zip archives, as PKWARE's APPNOTE describes them, with zip64. Everything here throws Malformed.
namespace ldcuda {

struct ZipEntry {
  std::string name;        // Relative, and free of "..". A folder's ends in a slash.
  std::uint32_t mode = 0;  // Zero unless the archive was made on Unix.
  std::uint64_t size = 0;
  std::uint32_t crc = 0;
  bool deflated = false;
  Bytes packed;
};

// Refuses an archive that is cut, that would write outside its folder, or whose entries share their bytes.
std::vector<ZipEntry> read_zip(Bytes archive);

// Writes the entry's first `count` bytes to `out`. If that is all of them, its size and checksum are checked.
void unpack(const ZipEntry& entry, char* out, std::uint64_t count);

}  // namespace ldcuda
