#include "formats/linker_script.h"

#include "formats/bytes.h"

namespace ldcuda {
namespace {

class ScriptReader {
public:
  explicit ScriptReader(std::string_view text) : rest_(text) {}

  LinkerScript read() {
    using Kind = LinkerScript::Item::Kind;
    for (std::string_view command = next(); !command.empty(); command = next()) {
      if (command == "INPUT" || command == "INCLUDE") {
        command == "INPUT" ? read_inputs(false) : add_file(next(), false);
      } else if (command == "GROUP") {
        script_.items.push_back({Kind::group_start});
        read_inputs(false);
        script_.items.push_back({Kind::group_end});
      } else if (command == "SEARCH_DIR") {
        script_.search_folders.push_back(first_argument());
      } else if (command == "OUTPUT_FORMAT") {
        script_.output_format = first_argument();
      } else if (command == "OUTPUT_ARCH") {
        first_argument();
      } else if (command != ";") {
        if (!starts_other_command(command)) throw Malformed("it is no linker script");
        script_.says_more = true;
        break;
      }
    }
    return std::move(script_);
  }

private:
  std::string_view next() {
    for (rest_ = trim(rest_, " \t\r\n,"); rest_.starts_with("/*"); rest_ = trim(rest_, " \t\r\n,")) {
      const std::size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) throw Malformed("a comment has no end");
      rest_.remove_prefix(end + 2);
    }
    const bool quoted = rest_.starts_with('"');
    const std::size_t end = quoted ? rest_.find('"', 1) : rest_.find_first_of(" \t\r\n,(){};");
    if (quoted && end == std::string_view::npos) throw Malformed("a quote has no end");
    const std::string_view token = rest_.substr(0, quoted || end == 0 ? end + 1 : end);
    rest_.remove_prefix(token.size());
    return token;
  }

  bool starts_other_command(std::string_view command) {
    const std::string_view after = next();
    const bool keyword = command.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == std::string_view::npos;
    return after.starts_with('=') || (contains(command, "=") && contains(after, ";")) ||
           (keyword && (after == "(" || after == "{"));
  }

  // The next token inside parentheses. Empty at the closing one.
  std::string_view next_inside() {
    const std::string_view token = next();
    if (token.empty() || token == "(") throw Malformed("its parentheses do not match");
    return token == ")" ? std::string_view() : token;
  }

  void open() {
    if (next() != "(") throw Malformed("a command lacks its parentheses");
  }

  std::string first_argument() {
    open();
    std::string first;
    for (std::string_view token = next_inside(); !token.empty(); token = next_inside())
      if (first.empty()) first = trim(token, "\"");
    return first;
  }

  void add_file(std::string_view token, bool as_needed) {
    script_.items.push_back({.name = std::string(trim(token, "\"")), .as_needed = as_needed});
  }

  void read_inputs(bool as_needed) {
    open();
    for (std::string_view token = next_inside(); !token.empty(); token = next_inside())
      token == "AS_NEEDED" && !as_needed ? read_inputs(true) : add_file(token, as_needed);
  }

  std::string_view rest_;
  LinkerScript script_;
};

}  // namespace

LinkerScript read_linker_script(std::string_view text) { return ScriptReader(text).read(); }

}  // namespace ldcuda
