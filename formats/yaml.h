#pragma once

#include <string_view>
#include <vector>

namespace ldcuda {

// A scalar, a list or a map. It borrows the text, so escapes stay as they are written.
struct YamlNode {
  std::string_view key;  // In the map that holds it.
  std::string_view text;
  std::vector<YamlNode> items;

  // An empty node if there is no such key.
  const YamlNode& operator[](std::string_view name) const;
};

// The documents of the part of YAML that .tbd files use: block and flow collections, and so JSON too. Throws Malformed.
std::vector<YamlNode> read_yaml(std::string_view text);

}  // namespace ldcuda
