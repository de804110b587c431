// Names come from files that anyone may have written. These functions keep them text.
#include <ldcuda/text.h>

#include <algorithm>
#include <cstdint>

namespace ldcuda {
namespace {

struct Character {
  std::uint32_t code = 0;
  std::size_t length = 1;
  bool valid = false;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1, true};
  if (lead < 0xC2 || lead > 0xF4) return {};
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (text.size() < length) return {};
  std::uint32_t code = lead & (0xFFU >> (length + 1));
  for (const char each : text.substr(1, length - 1)) {
    const auto byte = static_cast<std::uint8_t>(each);
    if ((byte & 0xC0) != 0x80) return {};
    code = code << 6 | (byte & 0x3FU);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  if (overlong || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return {};
  return {code, length, true};
}

// Control codes, and the marks that break a line or reverse the order in which it reads.
bool steers_terminal(std::uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069) || code == 0x200E || code == 0x200F || code == 0xFEFF;
}

std::string escaped(std::string_view text, bool controls_too) {
  const auto plain = std::ranges::find_if(text, [](char c) { return c < ' ' || c > '~'; });
  std::string result(text.begin(), plain);
  text.remove_prefix(result.size());
  while (!text.empty()) {
    const Character next = first_character(text);
    const std::string_view bytes = text.substr(0, next.length);
    if (next.valid && !(controls_too && steers_terminal(next.code))) {
      result += bytes;
    } else {
      for (const char byte : bytes) result += formatted("\\x{:02x}", static_cast<std::uint8_t>(byte));
    }
    text.remove_prefix(next.length);
  }
  return result;
}

bool is_plain_in_shell(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || contains("_@%+=:,./-", {&c, 1});
}

std::string through_printf(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    const bool plain = is_plain_in_shell(c) && c != '%' && !(c == '-' && pattern.empty());
    pattern += plain ? std::string(1, c) : formatted("\\{:03o}", static_cast<std::uint8_t>(c));
  }
  return formatted("\"$(printf '{}')\"", pattern);
}

}  // namespace

std::string printable(std::string_view text) { return escaped(text, true); }

std::string valid_utf8(std::string_view text) { return escaped(text, false); }

std::string shell_word(std::string_view text) {
  // zsh takes =NAME for a program's path.
  if (!text.empty() && text[0] != '=' && std::ranges::all_of(text, is_plain_in_shell)) return std::string(text);
  if (printable(text) == text) return "'" + replace_all(text, "'", "'\\''") + "'";
  // $(…) drops the newlines at its end, so only those are written as they are.
  const std::size_t end = text.find_last_not_of('\n') + 1;
  return through_printf(text.substr(0, end)) + (end < text.size() ? formatted("'{}'", text.substr(end)) : "");
}

std::string shell_command(const Strings& arguments) {
  Strings quoted;
  for (const std::string& argument : arguments) quoted.push_back(shell_word(argument));
  return join(quoted, " ");
}

}  // namespace ldcuda
