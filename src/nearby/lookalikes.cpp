#include "src/nearby/lookalikes.h"

#include <algorithm>

namespace ldcuda {
namespace {

using Difference = Lookalike::Difference;

bool uses_libcxx(std::string_view symbol) { return contains(symbol, "St3__1") || contains(symbol, "St6__ndk1"); }

// The source spelling with every std::string written one way, so that only a real change of signature is left.
std::string without_abi(std::string_view symbol) {
  std::string text = demangled(symbol);
  for (const std::string_view mark : {"__cxx11::", "__1::", "__ndk1::", "[abi:cxx11]", " "})
    text = replace_all(text, mark, "");
  return replace_all(text, "std::basic_string<char,std::char_traits<char>,std::allocator<char>>", "std::string");
}

std::optional<Difference> difference_between(std::string_view wanted, std::string_view offered) {
  if (!wanted.starts_with("_Z") && !offered.starts_with("_Z")) {
    const bool fortran = trim(wanted, "_") == trim(offered, "_") && wanted.starts_with('_') == offered.starts_with('_');
    return fortran ? std::optional(Difference::fortran) : std::nullopt;
  }
  if (qualified_name(wanted) != qualified_name(offered)) return std::nullopt;
  if (wanted.starts_with("_Z") != offered.starts_with("_Z")) return Difference::linkage;
  if (uses_libcxx(wanted) != uses_libcxx(offered) && contains(demangled(wanted), "std::") &&
      contains(demangled(offered), "std::"))
    return Difference::standard_library;
  const bool only_abi =
      uses_new_string_abi(wanted) != uses_new_string_abi(offered) && without_abi(wanted) == without_abi(offered);
  return only_abi ? Difference::string_abi : Difference::signature;
}

std::optional<Lookalike> lookalike_of(const Unmet& unmet, const MissingSymbol& wanted) {
  // Any spelling holds the last part of the name as it is, which spares demangling the rest.
  const std::string qualified = qualified_name(wanted.name);
  const std::string last(trim(qualified.substr(qualified.rfind(':') + 1), "~_"));
  std::optional<Lookalike> best;
  if (last.empty() || contains(last, " ")) return best;
  for (const Object* object : unmet.process->load_order) {
    const std::vector<Export>* exports = object == unmet.needer ? nullptr : object->image->exports();
    for (std::size_t index = 0; exports && index < exports->size(); ++index) {
      const std::string_view name = (*exports)[index].name;
      if (name == wanted.name || !contains(name, last)) continue;
      const auto difference = difference_between(wanted.name, name);
      if (difference && (!best || *difference < best->difference))
        best = {*difference, &wanted, object, std::string(name)};
    }
  }
  return best;
}

}  // namespace

bool uses_new_string_abi(std::string_view symbol) {
  return contains(symbol, "St7__cxx11") || contains(symbol, "B5cxx11");
}

std::string qualified_name(std::string_view symbol) {
  const std::string text = replace_all(demangled(symbol), "[abi:cxx11]", "");
  std::string name;
  int depth = 0;
  for (const char c : text) {
    if (c == '(' && depth == 0) break;
    if (c == '<') ++depth;
    if (depth == 0) name += c;
    if (c == '>' && depth > 0) --depth;
  }
  // A template's name follows its return type. "vtable for X" and the like stay whole.
  return contains(name, " for ") || contains(name, "operator") ? name : name.substr(name.rfind(' ') + 1);
}

std::optional<Lookalike> find_lookalike(const Unmet& unmet) {
  constexpr std::size_t most_symbols = 4;
  if (unmet.what != Unmet::What::symbols) return std::nullopt;
  for (std::size_t index = 0; index < std::min(unmet.symbols.size(), most_symbols); ++index)
    if (auto found = lookalike_of(unmet, unmet.symbols[index])) return found;
  return std::nullopt;
}

}  // namespace ldcuda
