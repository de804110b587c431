#include "formats/response_file.h"

#include <utility>

namespace ldcuda {

Strings read_response_file(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Strings all;
  std::string word;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && (c == ' ' || (c >= '\t' && c <= '\r'))) {
      if (std::exchange(in_word, false)) all.push_back(std::exchange(word, {}));
      continue;
    }
    in_word = true;
    if (c == '\\' && at + 1 < text.size()) {
      word += text[++at];
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      word += c;
    }
  }
  if (in_word) all.push_back(std::move(word));
  return all;
}

}  // namespace ldcuda
