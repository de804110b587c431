#include "src/host/input_stream.h"

#include <fcntl.h>
#include <ldcuda/refusal.h>
#include <ldcuda/text.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "src/host/descriptor.h"

namespace ldcuda {

void read_stream(const std::string& path, const std::function<void(std::string_view)>& reader) {
  const Descriptor input(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1 << 16> bytes;
  while (input) {
    const ssize_t size = read(input.get(), bytes.data(), bytes.size());
    if (size == 0) return;
    if (size > 0) {
      reader({bytes.data(), static_cast<std::size_t>(size)});
    } else if (pollfd wanted{input.get(), POLLIN, 0}; errno == EAGAIN) {
      poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      break;
    }
  }
  throw Refusal(formatted("cannot read {}: {}", path == "-" ? "standard input" : path, std::strerror(errno)));
}

}  // namespace ldcuda
