// The probe inside the user's own program, which gives it that program's loader, run paths, libraries and symbols.
// A loader runs every library's constructors before any of the program's, and this one never returns.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef __APPLE__
#include <sys/auxv.h>
#endif

#include "src/probe/channel.h"
#include "src/probe/mapped.h"
#include "src/probe/protocol.h"
#include "src/probe/steps.h"

enum { most_words = 256, most_libraries = 4096 };

typedef struct {
  const char* paths[most_libraries];
  int seen;
  int count;
} Mapped;

static int note_library(struct dl_phdr_info* file, size_t size, void* data) {
  (void)size;
  Mapped* mapped = data;
  const bool is_the_program = mapped->seen++ == 0;
  if (!is_the_program && mapped->count < most_libraries && file->dlpi_name && strchr(file->dlpi_name, '/'))
    mapped->paths[mapped->count++] = file->dlpi_name;
  return 0;
}

// Some libraries' turn would have come after ours. Opening one that is mapped already runs its constructors.
static void construct_the_rest(void) {
  static Mapped mapped;
  Dl_info own = {0};
  dladdr(&mapped, &own);
  dl_iterate_phdr(note_library, &mapped);
  while (mapped.count-- > 0) {
    const char* path = mapped.paths[mapped.count];
    if (!own.dli_fname || strcmp(path, own.dli_fname) != 0) dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  }
}

__attribute__((constructor)) static void take_over(void) {
  // A program that an earlier constructor has started inherits LD_PRELOAD, and is left to run. The kernel loaded its
  // interpreter, whereas the host, and so every fork of it, was started through its loader.
#ifndef __APPLE__
  if (!is_ldcudas_child() && getauxval(AT_BASE) != 0) return;
#endif
  static char* words[most_words + 1];
  for (int index = 0; index < most_words; ++index) {
    char name[64];
    snprintf(name, sizeof name, PROBE_WORD_VARIABLE "%d", index);
    if (!(words[index] = getenv(name))) break;
  }
  run_steps(words, construct_the_rest);
}
