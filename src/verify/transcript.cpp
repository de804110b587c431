#include "src/verify/transcript.h"

#include <algorithm>

namespace ldcuda {
namespace {

std::string unescaped(std::string_view value) {
  std::string text;
  for (std::size_t at = 0; at < value.size(); ++at) {
    const bool escape = value[at] == '\\' && at + 1 < value.size();
    const char letter = value[escape ? ++at : at];
    text += escape && letter == 'n' ? '\n' : escape && letter == 't' ? '\t' : letter;
  }
  return text;
}

}  // namespace

const std::string& ProbeStep::get(std::string_view key) const {
  static const std::string nothing;
  const auto found = values.find(key);
  return found == values.end() ? nothing : found->second;
}

void Transcript::read(std::string_view piece) {
  for (std::size_t end = 0; (end = piece.find('\n')) != std::string_view::npos; piece.remove_prefix(end + 1)) {
    read_line(unfinished_line_.append(piece.substr(0, end)));
    unfinished_line_.clear();
  }
  unfinished_line_ += piece;
}

void Transcript::read_line(std::string_view line) {
  if (done_ || !line.starts_with(token_)) return;
  const Strings fields = split(line, "\t");
  if (fields.size() != 3 || fields[0] != token_) return;
  const std::string& key = fields[1];
  std::string value = unescaped(fields[2]);
  if (key == "done") {
    done_ = true;
  } else if (key == "begin") {
    steps_.push_back({.kind = std::move(value)});
  } else if (!steps_.empty()) {
    ProbeStep& step = steps_.back();
    step.ended |= key == "end";
    (key == "file" ? step.files.emplace_back() : step.values[key]) = std::move(value);
  }
}

const ProbeStep* Transcript::first(std::string_view kind) const {
  const auto found = std::ranges::find(steps_, kind, &ProbeStep::kind);
  return found == steps_.end() ? nullptr : &*found;
}

Strings Transcript::files() const {
  Strings all;
  for (const ProbeStep& step : steps_) all.insert(all.end(), step.files.begin(), step.files.end());
  return all;
}

}  // namespace ldcuda
