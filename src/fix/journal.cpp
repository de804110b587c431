#include "src/fix/journal.h"

#include <ldcuda/path.h>
#include <ldcuda/refusal.h>

#include "src/host/file_changes.h"

namespace ldcuda {
namespace {

constexpr std::string_view journal_header = "ldcuda undo 1\n";

}  // namespace

std::string journal_path(const std::string& real_target) {
  return join_path(parent_of(real_target), formatted(".{}.ldcuda-undo", name_of(real_target)));
}

UndoSteps read_journal(const Machine& host, const std::string& path) {
  const Node node = host.files->entry(path);
  if (node.access == Access::missing) return {};
  // Whoever wrote it decides which files an undo changes.
  if (node.owner != host.user.id) throw Refusal(formatted("{} belongs to another user", path));
  const std::string text = node.is_file() ? host.files->text(path).value_or("") : "";
  if (!text.starts_with(journal_header))
    throw Refusal(
        formatted("{} is {}", path, text.starts_with("ldcuda undo ") ? "from a newer ldcuda" : "no undo journal"));
  // A path may hold any byte but NUL.
  const Strings fields = split(std::string_view(text).substr(journal_header.size()), {"\0", 1});
  if (fields.size() % 3 != 1 || !fields.back().empty()) throw Refusal(formatted("{} is cut short", path));
  UndoSteps steps;
  for (std::size_t at = 0; at + 3 < fields.size(); at += 3)
    steps.push_back({fields[at], fields[at + 1], fields[at + 2]});
  return steps;
}

void write_journal(const std::string& path, const UndoSteps& steps) {
  if (steps.empty()) return remove_file(path);
  std::string text(journal_header);
  for (const UndoStep& step : steps) text += step.action + '\0' + step.path + '\0' + step.argument + '\0';
  write_whole_file(path, text);
}

}  // namespace ldcuda
