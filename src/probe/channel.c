// The probe shares its process with code that may print, close or reuse any descriptor, and fork.
#include "src/probe/channel.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "src/probe/mapped.h"
#include "src/probe/protocol.h"

static char token[64] = "probe";
static bool supervised;
static pid_t own_process;
static bool step_failed;
static long long step_started;

static void restore_variable(const char* name) {
  char saved[64];
  snprintf(saved, sizeof saved, PROBE_OWN_PREFIX "%s", name);
  const char* value = getenv(saved);
  if (!value) return;
  if (*value) {
    setenv(name, value, 1);
  } else {
    unsetenv(name);
  }
  unsetenv(saved);
}

// ldcuda made its child the leader of a group, which can never become the leader of a session.
bool is_ldcudas_child(void) { return getpgrp() == getpid() && getsid(0) != getpid(); }

void open_channel(void) {
  own_process = getpid();
  char* given = getenv(PROBE_TOKEN_VARIABLE);
  if (!given) return;
  if (!is_ldcudas_child()) _exit(0);
  supervised = true;
  snprintf(token, sizeof token, "%s", given);
  memset(given, '-', strlen(given));  // /proc/self/environ would still show it.
  unsetenv(PROBE_TOKEN_VARIABLE);
  restore_variable("LD_PRELOAD");
  restore_variable("LD_DEBUG");
  restore_variable("LD_BIND_NOW");
}

// The supervisor keeps the pipe under the same number, so it can be had again after a library has closed ours.
static int reach_pipe(void) {
  static int descriptor = PROBE_DESCRIPTOR;
  if (!supervised) return STDOUT_FILENO;
  char kept_path[64];
  snprintf(kept_path, sizeof kept_path, "/proc/%d/fd/%d", (int)getppid(), PROBE_DESCRIPTOR);
  struct stat ours, kept;
  const bool is_pipe = fstat(descriptor, &ours) == 0 && S_ISFIFO(ours.st_mode);
  if (stat(kept_path, &kept) != 0 || !S_ISFIFO(kept.st_mode)) return is_pipe ? descriptor : -1;
  if (!is_pipe || ours.st_ino != kept.st_ino) descriptor = open(kept_path, O_WRONLY | O_CLOEXEC);
  return descriptor;
}

void tell(const char* key, const char* format, ...) {
  if (getpid() != own_process) _exit(0);
  char value[PIPE_BUF];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(value, sizeof value, format, arguments);
  va_end(arguments);

  // One write of at most PIPE_BUF is never mixed with another's. The first newline ends a line that a library left
  // open.
  char line[PIPE_BUF];
  size_t size = (size_t)snprintf(line, sizeof line, "%s%s\t%s\t", supervised ? "\n" : "", token, key);
  for (const char* each = value; *each && size < sizeof line - 3; ++each) {
    if (*each == '\\' || *each == '\t' || *each == '\n') line[size++] = '\\';
    line[size++] = (char)(*each == '\t' ? 't' : *each == '\n' ? 'n' : *each);
  }
  line[size++] = '\n';
  struct pollfd pipe_end = {reach_pipe(), POLLOUT, 0};
  while (write(pipe_end.fd, line, size) < 0 && (errno == EINTR || errno == EAGAIN)) poll(&pipe_end, 1, -1);
}

static long long microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
}

void begin_step(const char* kind, const char* subject) {
  step_failed = false;
  tell("begin", "%s", kind);
  tell("subject", "%s", subject);
  step_started = microseconds();
}

static int tell_new_file(struct dl_phdr_info* file, size_t size, void* unused) {
  (void)size, (void)unused;
  static char* told[4096];
  static size_t count;
  Dl_info own = {0};
  dladdr(token, &own);
  if (!file->dlpi_name || !*file->dlpi_name || (own.dli_fname && strcmp(own.dli_fname, file->dlpi_name) == 0)) return 0;
  for (size_t index = 0; index < count; ++index)
    if (strcmp(told[index], file->dlpi_name) == 0) return 0;
  if (count < sizeof told / sizeof *told && (told[count] = strdup(file->dlpi_name))) ++count;
  tell("file", "%s", file->dlpi_name);
  return 0;
}

bool end_step(void) {
  const long long taken = microseconds() - step_started;
  dl_iterate_phdr(tell_new_file, NULL);
  tell("end", "%lld", taken);
  return !step_failed;
}

bool fail(const char* how) {
  step_failed = true;
  tell("failure", "%s", how);
  return false;
}

bool step_has_failed(void) { return step_failed; }
