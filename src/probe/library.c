#include "src/probe/library.h"

#include <dlfcn.h>
#include <string.h>

#include "src/probe/channel.h"
#include "src/probe/mapped.h"

const char* next_value(char*** words, const char* key) {
  const size_t length = strlen(key);
  while (**words) {
    const char* word = *(*words)++;
    if (strncmp(word, key, length) == 0 && word[length] == '=') return word + length + 1;
  }
  return NULL;
}

static bool try_to_open(Library* library, const char* name, int flags, bool tell_why_not) {
  tell("call", "dlopen");
  tell("opening", "%s", name);
  library->handle = dlopen(name, flags);
  if (!library->handle) {
    const char* reason = dlerror();
    if (tell_why_not) tell("text", "%s", reason ? reason : "");
    return false;
  }
#ifdef __APPLE__
  for (uint32_t index = 1; index < _dyld_image_count(); ++index)
    if (dlopen(_dyld_get_image_name(index), RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD) == library->handle)
      tell("path", "%s", _dyld_get_image_name(index));
#else
  struct link_map* map = NULL;
  if (dlinfo(library->handle, RTLD_DI_LINKMAP, (void*)&map) == 0) tell("path", "%s", map->l_name);
#endif
  tell("text", "%s", "");
  return true;
}

bool open_file(Library* library, const char* name, int flags) {
  return try_to_open(library, name, flags, true) || fail("open");
}

bool open_first(Library* library, char** words) {
  const char* first = next_value(&words, library->api);
  for (const char* name = first; name; name = next_value(&words, library->api))
    if (try_to_open(library, name, RTLD_NOW, name == first)) return true;
  tell("opening", "%s", first ? first : "");
  return fail("open");
}

typedef struct {
  const char* stem;
  const char* path;
} Sought;

static int match_file(struct dl_phdr_info* file, size_t size, void* data) {
  (void)size;
  Sought* sought = data;
  const char* slash = file->dlpi_name ? strrchr(file->dlpi_name, '/') : NULL;
  const char* name = slash ? slash + 1 : file->dlpi_name;
  const size_t length = strlen(sought->stem);
  if (!name || strncmp(name, sought->stem, length) != 0 || name[length] != '.') return 0;
  // The version follows ".so", and comes before ".dylib".
  if (strncmp(name + length, ".so", 3) != 0 && !strstr(name + length, ".dylib")) return 0;
  sought->path = file->dlpi_name;
  return 1;
}

const char* mapped_file(const char* stem) {
  Sought sought = {stem, NULL};
  dl_iterate_phdr(match_file, &sought);
  return sought.path;
}

AnyFunction find_function(const Library* library, const char* name) {
  void* address = dlsym(library->handle, name);
  AnyFunction function = NULL;
  memcpy((void*)&function, (void*)&address, sizeof function);
  return function;
}

bool prepare_call(Library* library, const char* name) {
  tell("call", "%s", name);
  library->next = find_function(library, name);
  if (library->next) return true;
  tell("api", "%s", library->api);
  return fail("function");
}

bool check_status(const Library* library, int code) {
  if (code == 0) return true;
  tell("api", "%s", library->api);
  tell("code", "%d", code);
  fail("status");
  if (library->describe) library->describe(library, code);
  return false;
}
