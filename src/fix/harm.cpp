#include "src/fix/harm.h"

#include <ldcuda/path.h>

#include <algorithm>

namespace ldcuda {
namespace {

Strings added_elements(const std::string& before, const std::string& after, std::string_view separators) {
  Strings added = words(after, separators);
  const Strings old = words(before, separators);
  std::erase_if(added, [&](const std::string& each) { return has(old, each); });
  return added;
}

bool is_stub_folder(const std::string& folder) { return name_of(tidy_path(folder)) == "stubs"; }

bool holds_other_libc(const Machine& machine, const std::string& folder) {
  const Node libc = machine.files->status(machine.absolute(join_path(folder, "libc.so.6")));
  const LibraryCache* cache = libc.exists() ? machine.files->library_cache("/etc/ld.so.cache") : nullptr;
  if (!cache) return libc.exists();
  return std::ranges::none_of(cache->find("libc.so.6"),
                              [&](const CacheEntry& own) { return machine.files->status(own.path).id == libc.id; });
}

bool is_harmful_variable(const Machine& machine, const SetVariable& edit) {
  if (!edit.value || (!edit.name.ends_with("LD_LIBRARY_PATH") && edit.name != "LD_PRELOAD")) return false;
  const bool files = edit.name == "LD_PRELOAD";
  return std::ranges::any_of(added_elements(machine.env.get(edit.name), *edit.value, files ? ": " : ":;"),
                             [&](const std::string& each) {
                               const std::string folder = files ? parent_of(each) : each;
                               return is_stub_folder(folder) || holds_other_libc(machine, folder);
                             });
}

// libx.so.7 may lead to libx.so.7.5, and libx.so to any release, but libx.so.7 never to a file that is libx.so.8.
bool joins_two_majors(const Machine& machine, const MakeLink& edit) {
  const std::string name = name_of(edit.path);
  const std::string target = join_path(parent_of(edit.path), edit.target);
  if (is_stub_folder(parent_of(target))) return true;
  const Image* image = machine.files->open(target).image;
  if (!image || !contains(name, ".so.")) return false;
  const std::string own = image->binary().soname.value_or(name_of(target));
  return own != name && !own.starts_with(name + ".") && !name_of(target).starts_with(name + ".");
}

}  // namespace

bool is_harmful(const Machine& machine, const Edit& edit) {
  if (const auto* variable = std::get_if<SetVariable>(&edit)) return is_harmful_variable(machine, *variable);
  if (const auto* link = std::get_if<MakeLink>(&edit)) return joins_two_majors(machine, *link);
  const auto* patch = std::get_if<PatchBinary>(&edit);
  const Image* image = patch && patch->run_path ? machine.files->open(patch->file).image : nullptr;
  if (!image) return false;
  const std::string old = image->binary().runpath.value_or(image->binary().rpath.value_or(""));
  return std::ranges::any_of(added_elements(old, patch->run_path->value, ":"), is_stub_folder);
}

}  // namespace ldcuda
