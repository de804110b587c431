// Calls into a library that was opened at run time, checked against the prototypes of its real header.
#pragma once

#include <stdbool.h>

typedef void (*AnyFunction)(void);

typedef struct Library {
  void* handle;
  const char* api;                                            // "driver", "runtime", "cublas" or "cudnn".
  void (*describe)(const struct Library* library, int code);  // Tells the library's own words for a status.
  AnyFunction next;                                           // What `prepare_call` found.
} Library;

// The values of the request's words that start with `key=`, one after another. `*words` moves on.
const char* next_value(char*** words, const char* key);

// Opens the first of the request's names for `library->api` that will, and tells its path.
bool open_first(Library* library, char** words);
bool open_file(Library* library, const char* name, int flags);

// The path of a mapped file whose name is `stem` and then ".so", ".dylib" or ".7.dylib", or NULL.
const char* mapped_file(const char* stem);

// NULL if the library lacks it.
AnyFunction find_function(const Library* library, const char* name);
// Announces the call. Fails the step if the library lacks the function.
bool prepare_call(Library* library, const char* name);
// Fails the step unless `code` is zero, which is success in every CUDA API.
bool check_status(const Library* library, int code);

// The name is expanded first, because cuda.h renames cuMemAlloc to cuMemAlloc_v2, and the driver exports both.
#define QUOTED(text) #text
#define SYMBOL_OF(function) QUOTED(function)
// NOLINTBEGIN(bugprone-macro-parentheses): `arguments` is a list in parentheses.
#define FIND(library, function) ((__typeof__(&function))find_function(library, SYMBOL_OF(function)))
#define PREPARED(library, function) ((__typeof__(&function))(library)->next)
// CALL(driver, cuInit, (0)) is true if the function is there and succeeds.
#define CALL(library, function, arguments) \
  (prepare_call(library, SYMBOL_OF(function)) && check_status(library, (int)PREPARED(library, function) arguments))
// NOLINTEND(bugprone-macro-parentheses)
