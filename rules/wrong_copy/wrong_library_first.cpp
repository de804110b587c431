#include "rules/support/link_rule.h"

namespace ldcuda::rules::wrong_library_first {

constexpr std::string_view docs = R"(A `-l` finds another copy of the library than the one that would serve.

The link editor takes the first folder that has `libNAME.so` or `libNAME.a`, and records that file's soname. A
forgotten copy in an early `-L` folder therefore wins. `LIBRARY_PATH` mostly comes after the system's folders.)";

static std::string how_it_is_found(const LinkInput& input) {
  if (input.written.empty()) return input.path + " is found as another library's dependency";
  return input.written.starts_with("-l") ? formatted("{} finds {} first", input.written, input.path)
                                         : "the command names " + input.path;
}

static Proposals ways_to_prefer(const Build& build, const LinkInput& input, const NearbyFiles& copies) {
  Proposals ways;
  for (const NearbyFile& copy : copies) {
    if (ways.size() > 8) break;
    CommandEdit edit(build);
    if (input.written.empty()) {
      const Strings words = edit.for_linker({"-rpath-link", copy.folder()});
      ways.push_back(edit.prepend(words).propose("add " + shell_command(words)));
      continue;
    }
    const std::string folder = "-L" + copy.folder();
    if (input.written.starts_with("-l"))
      ways.push_back(edit.prepend({folder}).propose(formatted("put {} first", shell_word(folder))));
    ways = ways + ways_to_link(build, copy.path, input.by_driver ? "" : input.written);
  }
  return ways;
}

static void check_result(const Facts& facts, const ResultLacksLibrary& lack, Findings& out) {
  const Build& build = *lack.build;
  const LinkInput* input = input_of(build, lack.linked);
  if (!input || !lack.taken.empty() || !lack.folder.empty() || link_name_of(lack.linked).empty()) return;
  NearbyFiles copies = libraries_near(facts, build, link_name_of(lack.linked));
  std::erase_if(copies, [&](const NearbyFile& copy) {
    const auto& soname = copy.image->binary().soname;
    return !soname || *soname == lack.name || !facts.files().status(join_path(copy.folder(), *soname)).exists();
  });
  if (copies.empty()) return;
  out.add(
      {.title = formatted("the link takes a stale `{}`, so {} would need `{}`, which is not installed",
                          name_of(lack.linked), result_name(build), lack.name),
       .evidence = {how_it_is_found(*input),
                    formatted("its soname, {}, is recorded, and no file has that name", lack.name),
                    formatted("{} is {}", copies.front().shown(), copies.front().image->binary().soname.value_or(""))},
       .proposals = ways_to_prefer(build, *input, copies) + Proposals{{formatted("remove the stale {}", lack.linked)}},
       .cause = lack.linked});
}

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  if (const auto* lack = symptom.as<ResultLacksLibrary>()) return check_result(facts, *lack, out);
  const auto* undefined = symptom.as<UndefinedSymbols>();
  if (!undefined || undefined->symbols.empty() || !undefined->indirect_provider.empty()) return;
  const Build& build = *undefined->build;
  const LinkSymbol& symbol = undefined->symbols.front();
  if (symbol.version.starts_with("GLIBC_")) return;
  for (const LinkInput& input : build.inputs) {
    const std::string name = link_name_of(input.path);
    if (name.empty() || is_listed("c m gcc* dl rt pthread c_nonshared", name)) continue;
    NearbyFiles copies = libraries_near(facts, build, name);
    std::erase_if(copies, [&](const NearbyFile& copy) {
      return copy.image == facts.files().open(input.path).image || !defines_for_link(*copy.image, symbol);
    });
    if (copies.empty()) continue;
    out.add({.title = formatted("the link takes the wrong `{}`: the one in {} lacks {}", name_of(input.path),
                                parent_of(input.path), symbol.shown()),
             .evidence = {who_needs(*undefined), how_it_is_found(input), copies.front().shown() + " has it"},
             .proposals = ways_to_prefer(build, input, copies),
             .cause = input.path});
    return;
  }
}

extern const Rule rule{"wrong-library-first", Family::wrong_copy, Rank::specific, docs, check};

}  // namespace ldcuda::rules::wrong_library_first
