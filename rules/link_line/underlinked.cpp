#include "rules/support/load_rule.h"

namespace ldcuda::rules::underlinked {

constexpr std::string_view docs =
    R"(A file uses a symbol of a library that it does not name, and nothing else loads that library.

A shared library may be linked with symbols left undefined, so a forgotten `-l` shows only when it is loaded.
`--as-needed` also drops a library that stands before the objects that use it. Link with `-Wl,-z,defs` to find out early.)";

// A library that is needed and gives nothing has probably lost the symbol. Another with that name is a coincidence.
static bool names_a_library_in_vain(const Process& process, const Object& needer) {
  return std::ranges::any_of(needer.searches, [&](const Search* need) {
    const auto is_its = [&](const Import& each) { return satisfies(process, *need->result->image, each.name, ""); };
    return need->result && !is_system_path(need->result->path) && need->result != process.interpreter &&
           std::ranges::none_of(*needer.image->imports(), is_its);
  });
}

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* unmet = symptom.as<Unmet>();
  if (!unmet || unmet->what != Unmet::What::symbols || unmet->provider) return;
  const Process& process = *unmet->process;
  const Object& needer = *unmet->needer;
  const auto definer = find_definer(facts, process, unmet->symbols);
  if (!definer || (!is_system_path(definer->path) && names_a_library_in_vain(process, needer))) return;

  const std::string soname = definer->image->binary().soname.value_or(name_of(definer->path));
  Strings found;
  for (const MissingSymbol& symbol : unmet->symbols)
    if (satisfies(process, *definer->image, symbol.name, symbol.version)) found.push_back("`" + symbol.shown() + "`");
  const std::string stem = soname.substr(0, soname.find(".so"));
  Proposals ways{preloading(process, definer->path)};
  if (may_edit(process, needer))
    ways.push_back({formatted("make {} need {}", needer.name(), soname),
                    {PatchBinary{.file = needer.path, .add_needed = {soname}}}});
  ways.push_back({stem == "libstdc++" ? formatted("link {} with g++, not gcc", needer.name())
                                      : formatted("link {} again with {} after its objects", needer.name(),
                                                  stem.starts_with("lib") ? "-l" + stem.substr(3) : definer->path)});
  out.add({.title = formatted("`{}` uses {} from `{}`, but was not linked against it", needer.name(), listing(found, 1),
                              soname),
           .evidence = {what_is_needed(*unmet),
                        formatted("{} defines {}, and nothing loads it", with_reason(*definer),
                                  found.size() == 1 ? "it" : "them"),
                        process.program->path.empty()
                            ? "if it is a plug-in whose program has that library, name the program with --loaded-by"
                            : ""},
           .proposals = std::move(ways),
           .cause = soname,
           .subject = needer.name()});
}

extern const Rule rule{"underlinked", Family::link_line, Rank::general, docs, check};

}  // namespace ldcuda::rules::underlinked
