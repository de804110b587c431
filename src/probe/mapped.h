// The loader's list of mapped files. dyld has its own calls for it, which stand in here for the ELF loaders' one.
#pragma once

#ifdef __APPLE__
#include <mach-o/dyld.h>
#include <stddef.h>

struct dl_phdr_info {
  const char* dlpi_name;
};

static inline int dl_iterate_phdr(int (*visit)(struct dl_phdr_info*, size_t, void*), void* data) {
  int result = 0;
  for (uint32_t index = 0; index < _dyld_image_count() && result == 0; ++index) {
    struct dl_phdr_info file = {index == 0 ? "" : _dyld_get_image_name(index)};  // The first is the program.
    result = visit(&file, sizeof file, data);
  }
  return result;
}
#else
#include <link.h>
#endif
