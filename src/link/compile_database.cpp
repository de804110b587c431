#include <ldcuda/path.h>
#include <ldcuda/refusal.h>

#include <nlohmann/json.hpp>

#include "formats/response_file.h"
#include "src/link/project.h"

namespace ldcuda {

std::vector<ProjectCommand> read_compile_database(const Machine& machine, const std::string& typed) {
  std::string path = machine.absolute(typed);
  if (machine.files->status(path).is_folder()) path = join_path(path, "compile_commands.json");
  const Node node = machine.files->status(path);
  const std::optional<std::string> text = machine.files->text(path);
  if (!text)
    throw Refusal(formatted("{} {}", path,
                            !node.exists()                         ? describe(node.access)
                            : node.size > FileSystem::largest_text ? "is larger than the 16 MiB that ldcuda reads"
                                                                   : "could not be read"));
  const auto entries = nlohmann::json::parse(*text, nullptr, false);
  if (!entries.is_array()) throw Refusal(formatted("{} is no JSON list of compile commands", path));

  std::vector<ProjectCommand> commands;
  for (const nlohmann::json& entry : entries) {
    try {
      commands.push_back({join_path(parent_of(path), entry.at("directory").get<std::string>()),
                          entry.at("file").get<std::string>(),
                          entry.contains("arguments") ? entry["arguments"].get<Strings>()
                                                      : read_response_file(entry.at("command").get<std::string>())});
    } catch (const nlohmann::json::exception&) {
      throw Refusal(
          formatted("entry {} of {} lacks its directory, its file or its command", commands.size() + 1, path));
    }
  }
  return commands;
}

}  // namespace ldcuda
