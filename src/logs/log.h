#pragma once

#include <ldcuda/symptom.h>

#include <map>

#include "src/logs/clean.h"
#include "src/logs/message.h"

// All that a log says, with no word yet on why.
namespace ldcuda {

using Variables = std::map<std::string, std::string, std::less<>>;

struct LoggedCommand {
  std::size_t line = 0;  // An index into Log::lines, as everywhere here.
  Strings words;
  Variables variables;  // Those set before its first word.
  std::string folder;   // Where it ran, if the log says. It may be relative.
  bool typed = false;   // It stands behind a prompt.
  bool builds = false;  // It starts a compiler or a link editor.
};

// A library that the log shows to exist: in the output of ls, find, ldd or ldconfig, say.
struct ListedFile {
  std::size_t line = 0;
  std::string name;
  std::string folder;  // Empty if unknown.
  std::string target;  // Of a symlink.

  std::string shown() const { return folder.empty() ? name : folder + "/" + name; }
};

// `import NAME` in a traceback.
struct PythonImport {
  std::size_t line = 0;
  std::string module;    // With leading dots if it is relative.
  std::string importer;  // The file of that frame.
};

struct Log {
  LogLines lines;
  std::vector<Message> messages;  // In the order of their lines.
  std::vector<LoggedCommand> commands;
  std::vector<ListedFile> listed;
  Strings needed;  // As readelf shows them.
  std::vector<PythonImport> imports;
  Variables variables;
  std::string folded;  // All the lines, in lower case.

  // What the paths and the wording give away.
  bool mac = false, musl = false, nix = false, wsl = false, conda = false, container = false, arm = false;
  bool python = false;

  // A field of a clue, such as "driver" or "toolkit". formats_context.cpp has them all.
  const std::string& clue(std::string_view name) const;
  std::vector<const Message*> all(Said kind) const;
  const Message* first(Said kind) const;
  // `text` is in lower case.
  bool mentions(std::string_view text) const { return contains(folded, text); }
  const std::string& variable(std::string_view name) const;
  // The compile or link command that the message most likely comes from.
  const LoggedCommand* command_for(const Message& message) const;
};

Log read_log(const std::vector<Excerpt>& excerpts);

// As a shell splits it, into the commands between && ; and |. Nothing is expanded, and redirections are dropped.
std::vector<Strings> shell_commands(std::string_view line);

// These two fill in the rest, once the lines and the messages stand.
void harvest_commands(Log& log);
void harvest_facts(Log& log);

// A message as a symptom, for the rules about causes that only a log can show.
struct Reported final : Symptom {
  const Log* log = nullptr;
  const Message* message = nullptr;

  std::string key() const override {
    return formatted("message {} {}", message->first, static_cast<int>(message->kind));
  }
  std::string summary() const override { return log->lines[message->first].text; }
  Family likely_family() const override { return Family::toolchain_clash; }
};

// The symptom's message, if it is one of that kind.
const Message* reported_as(const Symptom& symptom, Said kind);

}  // namespace ldcuda
