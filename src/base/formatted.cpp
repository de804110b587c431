// The only file that compiles fmt's machinery, so that the static executable needs no libfmt.
#define FMT_HEADER_ONLY 1
#include <fmt/format.h>
#include <ldcuda/text.h>

namespace ldcuda {

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

}  // namespace ldcuda
