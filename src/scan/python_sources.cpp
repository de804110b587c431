// What a package's sources say about its extension modules. They are read as lines of text, and never run.
#include <ldcuda/path.h>

#include <algorithm>

#include "src/scan/files.h"

namespace ldcuda {
namespace {

std::size_t indent_of(const std::string& line) { return line.find_first_not_of(" \t"); }

Strings code_lines(const std::string& source) {
  Strings code = lines(source);
  for (std::string& line : code) line.resize(std::min(line.size(), line.find('#')));
  std::erase_if(code, [](const std::string& line) { return trim(line).empty(); });
  return code;
}

bool imports_module(const std::string& line, const std::string& module) {
  const Strings parts = words(line, " \t.,()");
  return !parts.empty() && (parts[0] == "import" || (parts[0] == "from" && has(parts, "import"))) && has(parts, module);
}

// Whether the line stands directly in a `try` whose handlers raise nothing.
bool is_guarded(const Strings& code, std::size_t line) {
  std::size_t opener = line;
  while (opener > 0 && indent_of(code[opener]) >= indent_of(code[line])) --opener;
  if (trim(code[opener]) != "try:") return false;
  const std::size_t depth = indent_of(code[opener]);
  bool handled = false;
  for (std::size_t at = line + 1; at < code.size(); ++at) {
    const std::string_view text = trim(code[at]);
    if (indent_of(code[at]) <= depth && !text.starts_with("except")) break;
    handled |= indent_of(code[at]) == depth;
    if (handled && (text.starts_with("raise") || contains(text, "exit("))) return false;
  }
  return handled;
}

// The folder of the top-level package. Outside site-packages, the file's own.
std::string package_folder_of(const std::string& path) {
  const auto site = site_folder_of(path);
  return site ? path.substr(0, path.find('/', site->size() + 1)) : parent_of(path);
}

}  // namespace

Importing how_imported(const Machine& machine, const std::string& extension) {
  const std::string module = split(name_of(extension), ".")[0], folder = parent_of(extension);
  Strings sources = machine.files->glob(folder + "/*.py");
  if (machine.files->status(folder + "/__init__.py").is_file()) sources.push_back(parent_of(folder) + "/__init__.py");
  bool imported = false, mentioned = false, imports_others = false;
  for (const std::string& source : sources) {
    const std::string text = machine.files->text(source).value_or("");
    mentioned |= contains(text, module);
    imports_others |= source == folder + "/__init__.py" && contains(text, "import ");
    const Strings code = contains(text, module) ? code_lines(text) : Strings();
    for (std::size_t line = 0; line < code.size(); ++line) {
      if (!imports_module(code[line], module)) continue;
      if (!is_guarded(code, line)) return Importing::needed;
      imported = true;
    }
  }
  return imported ? Importing::guarded : imports_others && !mentioned ? Importing::never : Importing::needed;
}

bool may_come_first(const Machine& machine, const ScannedFile& host, const std::string& extension) {
  const std::string& path = host.target.path;
  // A program that embeds Python gives its own modules their symbols.
  if (host.role == ScannedFile::Role::program) return !site_folder_of(extension);
  if (site_folder_of(path) != site_folder_of(extension)) return false;
  const std::string own = package_folder_of(extension), other = package_folder_of(path);
  if (own == other && host.role == ScannedFile::Role::extension) return true;
  if (!site_folder_of(extension)) return false;
  const std::string start = machine.files->text(own + "/__init__.py").value_or("");
  if (contains(start, "CDLL") || contains(start, "LoadLibrary") || contains(start, "load_library")) return true;
  return own != other && std::ranges::any_of(code_lines(start), [&](const std::string& line) {
           return imports_module(line, name_of(other));
         });
}

}  // namespace ldcuda
