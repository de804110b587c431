#include <ldcuda/path.h>
#include <ldcuda/refusal.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <mutex>

#include "src/cli/context.h"
#include "src/scan/scan.h"

namespace ldcuda {
namespace {

// One line on a terminal that is written over, and wiped at the end.
class ProgressLine {
public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (shown_) std::fputs("\r\x1b[K", stderr);
  }

  void show(std::string_view doing, std::size_t done, std::size_t total) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || Clock::now() - last_ < std::chrono::milliseconds(100)) return;
    last_ = Clock::now();
    shown_ = true;
    std::fputs(formatted("\r\x1b[K{}: {}{}", doing, done, total == 0 ? "" : formatted(" of {}", total)).c_str(),
               stderr);
  }

private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  Clock::time_point last_;
  bool shown_ = false;
};

bool is_wheel(const Machine& host, const std::string& typed) {
  return typed.ends_with(".whl") && !host.files->status(host.absolute(typed)).is_folder();
}

// A wheel is a file of the user's, whichever machine it is meant for.
std::string locate_wheel(const Context& context, const std::string& typed) {
  const Machine& machine = context.machine;
  if (!machine.root.empty() && !context.host.files->status(context.host.absolute(typed)).exists())
    return machine.root + machine.files->real_path(locate_target(machine, typed));
  return locate_target(context.host, typed);
}

std::string locate_path(const Machine& machine, const std::string& typed) {
  const std::string path = machine.absolute(typed);
  return !typed.empty() && machine.files->status(path).is_folder() ? path : locate_target(machine, typed);
}

void add_part(Report& all, Report part, const std::string& subject) {
  const auto append = [](auto& to, auto& from) { std::ranges::move(from, std::back_inserter(to)); };
  all.summary += formatted("{}{}: {}", all.summary.empty() ? "" : "\n", subject, part.summary);
  append(all.objects, part.objects);
  append(all.findings, part.findings);
  append(all.gaps, part.gaps);
  append(all.files, part.files);
  append(all.wheels, part.wheels);
  std::ranges::stable_sort(all.findings, {}, &Finding::severity);
}

Report scan_operands(const Context& context, const Arguments& arguments) {
  ProgressLine line;
  ScanOptions options{.diagnosis = context.diagnosis_options(), .with_objects = context.format == "json"};
  if (arguments.has("loaded-by")) options.loaded_by = locate_program(context.machine, arguments.value("loaded-by"));
  if (isatty(STDERR_FILENO) != 0 && context.host.env.get("TERM") != "dumb")
    options.progress = [&](std::string_view doing, std::size_t done, std::size_t total) {
      line.show(doing, done, total);
    };

  Report all;
  Strings paths, shown;
  const bool named = arguments.has("root") || arguments.has("pid") || arguments.has("snapshot");
  for (const std::string& typed : arguments.operands.empty() ? Strings{"/"} : arguments.operands) {
    try {
      if (is_wheel(context.host, typed)) {
        add_part(all, scan_wheel(context.machine, named, locate_wheel(context, typed), typed, options), typed);
      } else {
        paths.push_back(locate_path(context.machine, typed));
        shown.push_back(typed);
      }
    } catch (const Refusal& refusal) {
      if (context.format != "text") complain(refusal.what());
      if (context.format == "text" && arguments.operands.size() == 1) throw;
      all.gaps.push_back({typed, formatted("was not examined: {}", refusal.what()), true});
    }
  }
  if (!paths.empty()) add_part(all, scan_paths(context.machine, paths, options), listing(shown));
  return all;
}

std::string needs_as_text(const WheelNeeds& wheel) {
  Strings needs;
  for (const auto& [what, version] : {std::pair{"glibc", &wheel.glibc},
                                      {"a libstdc++ with", &wheel.libstdcxx},
                                      {"macOS", &wheel.macos},
                                      {"NVIDIA's driver", &wheel.driver}})
    if (!version->empty()) needs.push_back(formatted("{} {}", what, *version));
  std::string text =
      needs.empty() ? "" : printable(formatted("{} needs at least {}", wheel.path, listing(needs, 4))) + "\n";
  if (!wheel.gpus.empty())
    text += printable(formatted("{} has GPU code for {}", wheel.path, join(wheel.gpus, ", "))) + "\n";
  return text;
}

int run_scan(const Arguments& arguments) {
  if (arguments.has("module"))
    throw Refusal("`scan` takes folders and wheels; for a module, use `ldcuda explain --module`");
  if (arguments.operands.empty() && !arguments.has("root"))
    throw Refusal("name a folder or a wheel, as in `ldcuda scan \"$CONDA_PREFIX\"`");
  // It is never freed: the process ends next, and unmapping each file first would only take time.
  static const Context* context = nullptr;
  context = new Context(context_of(arguments));
  Report report = scan_operands(*context, arguments);
  if (context->format != "text") return print_report(*context, report);

  // The findings count their files, and a list of thousands would bury them.
  if (!context->style.verbose || report.verdict() == Verdict::ok) report.files.clear();
  const std::string summary = report.verdict() == Verdict::ok ? "" : std::exchange(report.summary, "");
  const int status = print_report(*context, report);
  if (!summary.empty()) print("\n");
  for (const std::string& each : words(summary, "\n")) print(printable(each) + "\n");
  for (const WheelNeeds& wheel : report.wheels) print(needs_as_text(wheel));
  return status;
}

}  // namespace

const Verb& scan_verb() {
  static const Verb verb{.name = "scan",
                         .operands = "PATH...",
                         .job = "`explain` for a whole prefix, image or wheel, grouped by cause.",
                         .options = target_options() + machine_options() + output_options(),
                         .run = run_scan};
  return verb;
}

}  // namespace ldcuda
