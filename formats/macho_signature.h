#pragma once

#include <ldcuda/macho.h>

#include "formats/bytes.h"

namespace ldcuda {

// The table of page hashes in a signature. `bytes` is part of the signature that it was read from.
struct CodeDirectory {
  Bytes bytes;
  std::uint64_t hashes_at = 0, pages = 0, page_size = 0, code_size = 0;
  bool is_sha256 = false;

  std::string_view page(Bytes slice, std::uint64_t index) const;
};

// There is one for each kind of hash. Throws Malformed.
std::vector<CodeDirectory> code_directories(Bytes signature);

// A signature that cannot be read counts as stale. Of a large file only the first `header_size` bytes and the last
// page are held against their hashes: every edit of its load commands or of its length shows there.
CodeSignature read_signature(Bytes slice, Bytes signature, std::uint64_t header_size);

}  // namespace ldcuda
