#include "src/cli/packages.h"

#include <ldcuda/refusal.h>

#include <algorithm>

#include "src/snapshot/snapshot.h"

namespace ldcuda {
namespace {

// A recorded module of the package that `--module` names, or else of the one that all targets belong to.
const Target* recorded_module(const Replay& replay, const Strings& modules) {
  const auto package_of = [](const std::string& module) { return split(module, ".")[0]; };
  if (replay.targets.empty()) return nullptr;
  const std::string wanted = package_of(modules.empty() ? replay.targets.front().target.module : modules.front());
  const auto is_of_it = [&](const NamedTarget& each) { return package_of(each.target.module) == wanted; };
  if (wanted.empty() || (modules.empty() && !std::ranges::all_of(replay.targets, is_of_it))) return nullptr;
  const auto found = std::ranges::find_if(replay.targets, is_of_it);
  return found == replay.targets.end() ? nullptr : &found->target;
}

}  // namespace

Report about_package(const Context& context, const Arguments& arguments) {
  const Strings modules = arguments.values("module");
  if (modules.size() > 1 || !arguments.operands.empty()) return {};
  const Machine& machine = context.machine;
  if (const Target* recorded = context.replay ? recorded_module(*context.replay, modules) : nullptr) {
    const auto python = identify_python(machine, recorded->loaded_by);
    return python ? diagnose_package(machine, *python, recorded->module, context.diagnosis_options()) : Report();
  }
  // `target_names` says that a module was not recorded.
  if (modules.empty() || (context.replay && !arguments.has("loaded-by") && !find_python(machine))) return {};
  return diagnose_package(machine, importing_python(machine, arguments), modules[0], context.diagnosis_options());
}

Strings target_names_beside(const Report& package, const Context& context, const Arguments& arguments) try {
  return target_names(context, arguments);
} catch (const Refusal&) {
  // `jax` has no extension module of its own, and a wheel that is half removed has none left.
  if (package.summary.empty() || (package.verdict() == Verdict::ok && contains(arguments.value("module"), "."))) throw;
  return {};
}

}  // namespace ldcuda
