#pragma once

#include <string>

#include "formats/bytes.h"
#include "src/host/descriptor.h"

namespace ldcuda {

// Reads a few bytes at many places of a mapped file. Touching the mapping would cost a page fault at each, and on a
// cold cache the kernel would read ahead through all that lies between.
class ScatteredReads {
public:
  // `path` is empty if the bytes are not those of a whole file.
  ScatteredReads(std::string path, Bytes mapped) : path_(std::move(path)), mapped_(mapped) {}

  ScatteredReads(Descriptor file, Bytes mapped) : mapped_(mapped), file_(std::move(file)) {}

  // A copy of `part` that lasts until the next call, or else `part` itself.
  Bytes copy_of(Bytes part);

private:
  void open_again();

  std::string path_, buffer_;
  Bytes mapped_;
  Descriptor file_;
  std::size_t calls_ = 0;
};

}  // namespace ldcuda
