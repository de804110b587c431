#include "src/host/shrinking_files.h"

#include <unistd.h>

#include <csignal>
#include <string_view>

namespace ldcuda {
namespace {

volatile std::sig_atomic_t status_after_bus_error = 0;

extern "C" void report_bus_error(int) {
  constexpr std::string_view message =
      "ldcuda: a file shrank, or its disk failed, while it was being read; try again\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  _exit(status_after_bus_error);
}

}  // namespace

void exit_if_a_file_shrinks(int status) {
  status_after_bus_error = status;
  std::signal(SIGBUS, report_bus_error);
}

}  // namespace ldcuda
