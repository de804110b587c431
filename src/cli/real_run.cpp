#include "src/cli/real_run.h"

#include <ldcuda/refusal.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "src/verify/step_words.h"

namespace ldcuda {
namespace {

std::chrono::milliseconds time_limit_of(const std::string& typed) {
  constexpr double longest = 1e6;
  char* end = nullptr;
  const double seconds = std::strtod(typed.c_str(), &end);
  if (end == typed.c_str() || (*end != '\0' && std::string_view(end) != "s") || !(seconds > 0 && seconds <= longest))
    throw Refusal(formatted("--timeout takes a number of seconds above 0, such as 30 or 0.5, not `{}`", typed));
  return std::chrono::milliseconds(static_cast<long>(std::ceil(seconds * 1000)));
}

// One line that is written over, and wiped before the answer.
void show_progress(const ProbeStep* step) {
  constexpr std::size_t longest = 60;
  const std::string line = step ? formatted("ldcuda: {}...", printable(shortened(activity_of(*step), longest))) : "";
  std::fputs(("\r\x1b[K" + line).c_str(), stderr);
}

}  // namespace

Options real_run_options() {
  return {
      {"no-gpu", Option::Takes::nothing, "", "run only the steps that need neither a GPU nor a driver"},
      {"timeout", Option::Takes::one, "SECONDS", "the child's time limit (default: 90 for verify, 30 for --verify)"}};
}

Options verify_options() {
  return Options{
             {"verify", Option::Takes::nothing, "", "also load it for real in a child, which runs its constructors"}} +
         real_run_options();
}

ProbeOptions probe_options_of(const Context& context, const Arguments& arguments, std::chrono::seconds usual_limit) {
  for (const std::string_view option : {"root", "snapshot", "pid", "macos", "driver"})
    if (arguments.has(option))
      throw Refusal(formatted("--verify really loads the file here, so it cannot answer for --{}", option));
  ProbeOptions options{.time_limit =
                           arguments.has("timeout") ? time_limit_of(arguments.value("timeout")) : usual_limit};
  if (isatty(STDERR_FILENO) != 0 && context.host.env.get("TERM") != "dumb") options.on_step = show_progress;
  return options;
}

std::optional<ProbeOptions> verification_of(const Context& context, const Arguments& arguments) {
  if (arguments.has("verify")) return probe_options_of(context, arguments, std::chrono::seconds(30));
  for (const std::string_view option : {"no-gpu", "timeout"})
    if (arguments.has(option)) throw Refusal(formatted("--{} is about a real run; add --verify", option));
  return std::nullopt;
}

}  // namespace ldcuda
