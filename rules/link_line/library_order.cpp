#include "rules/support/link_rule.h"

namespace ldcuda::rules::library_order {

constexpr std::string_view docs = R"(A library stands on the command line before the file that needs it.

GNU ld and gold read the line once, from left to right, and take from an archive only what is undefined at that point.
Under `--as-needed`, which Debian's and Ubuntu's gcc pass by default, GNU ld drops a shared library in the same way.
Put each library after its users. lld and mold take any order.)";

// With only a log, the symbol's look and the order of the words have to tell.
static void check_by_command(const UndefinedSymbols& undefined, Findings& out) {
  CommandEdit edit(*undefined.build);
  const std::string word = formatted("-l{}", usual_library_of(undefined.symbols.front().name));
  const auto& arguments = edit.command().arguments;
  const auto library = std::ranges::find(arguments.rbegin(), arguments.rend(), word, written_form);
  const auto is_code = [](const Argument& each) { return !written_form(each).empty() && each.name != "-l"; };
  if (library == arguments.rend() || edit.command().driver == Driver::nvcc ||
      std::none_of(library.base(), arguments.end(), is_code))
    return;
  out.add({.title = formatted("`{}` comes before the code that needs it", word),
           .evidence = {who_needs(undefined), "GNU ld reads its inputs once, from left to right"},
           .proposals = {edit.replace(word, {}).append({word}).propose("move " + word + " to the end")},
           .cause = word});
}

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* undefined = symptom.as<UndefinedSymbols>();
  if (!undefined || undefined->symbols.empty()) return;
  const Build& build = *undefined->build;
  if (build.inputs.empty()) return check_by_command(*undefined, out);
  const auto definer = unused_definer(facts, *undefined);
  if (!definer || (build.linker != Linker::bfd && build.linker != Linker::gold)) return;
  const LinkInput& library = *definer->input;
  const LinkInput* user = input_of(build, undefined->referrer);
  const bool archive = definer->file.image->archive() != nullptr;
  if (!archive && (build.linker == Linker::gold || (undefined->in_shared_library && user && user < &library))) return;

  // An archive that has given members serves an earlier file too, so it stays and is named again.
  const std::string user_word = user ? user->written : undefined->referrer;
  const std::string place =
      user_word.empty() || undefined->referrer == build.output ? "to the end" : "after " + user_word;
  const std::string title = formatted("{} {} {}", library.used ? "repeat" : "move", library.written, place);
  CommandEdit edit(build);
  if (!library.used) edit.replace(library.written, {});
  const std::string user_name = user ? name_of(user->path) : "the file";
  out.add({.title = formatted("`{}` comes before {}", name_of(library.path),
                              user ? formatted("`{}`, which needs it", user_name) : "the code that needs it"),
           .evidence = {who_needs(*undefined, &definer->symbol),
                        formatted("{} defines {}", library.path, definer->symbol.shown()),
                        archive ? formatted("{} reads an archive once, and takes only what is undefined by then",
                                            to_string(build.linker))
                                : "under --as-needed, GNU ld drops a library that nothing before it needs"},
           .proposals =
               {CommandEdit(edit).insert_after(user_word, {library.written}).propose(title),
                CommandEdit(build).append({library.written}).propose("repeat " + library.written + " at the end"),
                CommandEdit(build).append(edit.for_file(library.path)).propose("add " + library.path + " at the end")},
           .cause = library.path});
}

extern const Rule rule{"library-order", Family::link_line, Rank::specific, docs, check};

}  // namespace ldcuda::rules::library_order
