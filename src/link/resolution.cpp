// Which archive members and shared libraries a link takes.
//
// GNU ld and gold read the line once. An archive gives the members that define a name which is undefined at that
// point, and is then forgotten, unless a group brings it round again. GNU ld treats an --as-needed library likewise.
// gold remembers every library, and decides at the end which are needed.
//
// lld remembers archives too: a later reference takes a member from an earlier archive. A shared library in between
// replaces the archive's claim. mold reads everything first, and gives each name to the first file that has it, with
// objects ahead of archives and libraries.
#include <ldcuda/path.h>

#include <algorithm>
#include <map>
#include <set>

#include "src/link/elf_link.h"

namespace ldcuda {
namespace {

using Held = Resolution::Held;
using State = ObjectSymbol::State;

class Resolver {
public:
  explicit Resolver(ElfLink& link)
      : link_(link), linker_(link.linker()), in_one_pass_(linker_ == Linker::bfd || linker_ == Linker::gold) {}

  void resolve() {
    std::size_t expected = 1U << 13;
    for (const LinkFile& file : link_.files)
      if (file.kind == LinkFile::Kind::archive) expected += file.image->archive()->index.size();
    link_.symbols.reserve(expected);
    for (const std::string& name : link_.line.wanted) link_.symbols[name].wanted = true;
    if (link_.job.device_link) link_.symbols["__cudaUnregisterFatBinary"].wanted = true;

    std::vector<std::size_t> groups;
    for (std::size_t file = 0; file < link_.files.size(); ++file) {
      const LinkFile::Kind kind = link_.files[file].kind;
      if (kind == LinkFile::Kind::group_start) {
        groups.push_back(file);
      } else if (kind != LinkFile::Kind::group_end) {
        add_file(file);
      } else if (!groups.empty()) {
        if (in_one_pass_) repeat_group(groups.back(), file);
        groups.pop_back();
      }
    }
    if (linker_ == Linker::mold) mark_live();
    settle_libraries();
  }

private:
  struct Offer {
    std::vector<std::pair<Resolution*, std::uint32_t>> entries;
    std::vector<bool> taken;
  };

  static bool is_sought(const Resolution& symbol) { return symbol.wanted || symbol.wanted_by_library; }

  void add_file(std::size_t index) {
    const LinkFile& file = link_.files[index];
    if (file.kind == LinkFile::Kind::object) return add_unit(index, *file.image, {});
    if (file.kind == LinkFile::Kind::shared) return add_shared(index);
    // mold reads a library once, however often it is named.
    if (linker_ == Linker::mold && !archives_seen_.insert(file.path).second) return;
    const Archive& archive = *file.image->archive();
    Offer& offer = offers_[index] = {.taken = std::vector<bool>(archive.members.size())};
    if (file.modes.whole_archive) {
      for (std::uint32_t member = 0; member < archive.members.size(); ++member) take_member(index, member);
      return;
    }
    list_offer(file, offer);
    if (in_one_pass_) return scan_archive(index);
    for (const auto& [symbol, member] : offer.entries) {
      symbol->contested |= linker_ == Linker::mold && symbol->held == Held::shared;
      if (symbol->held != Held::none && !(yields_in_mold(*symbol) && !is_weak_in(file, member, *symbol))) continue;
      symbol->held = Held::archive;
      symbol->owner = static_cast<std::uint32_t>(index);
      symbol->member = member;
      if (linker_ == Linker::lld && is_sought(*symbol)) take_member(index, member);
    }
  }

  bool is_weak_in(const LinkFile& archive, std::uint32_t member, const Resolution& symbol) const {
    const Image* image = member_image(archive, member);
    const ObjectFile* object = image ? image->object_file() : nullptr;
    return object && std::ranges::any_of(object->symbols, [&](const ObjectSymbol& each) {
             const auto known = each.weak ? link_.symbols.find(each.name) : link_.symbols.end();
             return known != link_.symbols.end() && &known->second == &symbol;
           });
  }

  // Among archives and libraries, mold prefers a strong definition to an earlier weak one.
  bool yields_in_mold(const Resolution& symbol) const {
    if (linker_ != Linker::mold) return false;

    return symbol.held == Held::archive && is_weak_in(link_.files[symbol.owner], symbol.member, symbol);
  }

  void list_offer(const LinkFile& file, Offer& offer) {
    const Archive& archive = *file.image->archive();
    const auto add = [&](std::string_view name, std::uint32_t member) {
      offer.entries.emplace_back(&link_.symbols[name.substr(0, name.find("@@"))], member);
    };
    offer.entries.reserve(archive.index.size());
    for (const Archive::Entry& entry : archive.index) {
      // Without its plug-in, ar lists this mark in place of an LTO object's symbols.
      if (entry.symbol == "__gnu_lto_slim") link_.add_doubt(file.path + " holds LTO code");
      add(entry.symbol, entry.member);
    }
    for (std::uint32_t member = 0; !archive.has_index && member < archive.members.size(); ++member) {
      const Image* image = member_image(file, member);
      if (!image || !image->object_file()) {
        link_.add_doubt(file.path + " has no index");
        continue;
      }
      for (const ObjectSymbol& symbol : image->object_file()->symbols)
        if (symbol.state != State::undefined) add(symbol.name, member);
    }
  }

  void scan_archive(std::size_t index) {
    const auto offer = offers_.find(index);
    for (std::size_t before = SIZE_MAX; offer != offers_.end() && before != changes_;) {
      before = changes_;
      for (const auto& [symbol, member] : offer->second.entries) {
        if (symbol->held == Held::none && is_sought(*symbol)) take_member(index, member);
        if (symbol->held == Held::common && !offer->second.taken[member])
          link_.add_doubt("an archive defines a common symbol");
      }
    }
  }

  void repeat_group(std::size_t first, std::size_t last) {
    for (std::size_t before = SIZE_MAX; before != changes_;) {
      before = changes_;
      for (std::size_t file = first; file < last; ++file) {
        if (link_.files[file].kind == LinkFile::Kind::archive) scan_archive(file);
        if (link_.files[file].kind == LinkFile::Kind::shared && !link_.files[file].offers) add_shared(file);
      }
    }
  }

  const Image* member_image(const LinkFile& file, std::uint32_t member) const {
    const Archive& archive = *file.image->archive();
    return archive.thin ? link_.disk().open(join_path(parent_of(file.path), archive.members[member].name)).image
                        : file.image->member(member);
  }

  void take_member(std::size_t index, std::uint32_t member) {
    std::vector<bool>& taken = offers_[index].taken;
    if (taken[member]) return;
    taken[member] = true;
    const LinkFile& file = link_.files[index];
    const std::string_view name = file.image->archive()->members[member].name;
    if (const Image* image = member_image(file, member)) return add_unit(index, *image, name);
    link_.reject(join_path(parent_of(file.path), name), file.written, BadLinkInput::Why::missing,
                 formatted("does not exist, though the thin archive {} lists it", file.path));
  }

  void note_lto(const std::string& name, bool bitcode) {
    link_.lto_input = name;
    link_.add_doubt(name + " holds LTO code");
    if (bitcode ? linker_ != Linker::lld && !link_.line.has_llvm_plugin : linker_ == Linker::lld)
      link_.unreadable_lto = name;
  }

  void add_unit(std::size_t index, const Image& image, std::string_view member) {
    ++changes_;
    LinkFile& file = link_.files[index];
    file.used = true;
    LinkUnit unit{image.object_file(), index, member};
    if (image.binary().content == Content::bitcode) return note_lto(link_.name_of(unit), true);
    if (!unit.object || image.binary().platform != link_.build().platform) {
      link_.reject(link_.name_of(unit), file.written,
                   unit.object ? BadLinkInput::Why::other_platform : BadLinkInput::Why::not_linkable,
                   unit.object || !image.binary().is_sound_elf() ? "is " + describe(image.binary())
                                                                 : "is an object that is cut short or damaged");
      return;
    }
    if (unit.object->lto == ObjectFile::Lto::slim) note_lto(link_.name_of(unit), false);
    if (unit.object->lto == ObjectFile::Lto::fat) link_.doubt_if_fails = link_.name_of(unit) + " holds LTO code";

    const auto number = static_cast<std::uint32_t>(link_.units.size());
    LinkUnit& added = link_.units.emplace_back(std::move(unit));
    const std::vector<ObjectSymbol>& symbols = added.object->symbols;
    added.symbols.reserve(symbols.size());
    for (const ObjectSymbol& symbol : symbols) {
      Resolution& known = link_.symbols[symbol.name.substr(0, symbol.name.find("@@"))];
      added.symbols.push_back(&known);
      known.hidden |= symbol.hidden;
      known.bound_locally |= symbol.bound_locally;
      if (symbol.state != State::undefined) define(known, symbol, number);
    }
    for (std::size_t at = 0; at < symbols.size(); ++at)
      if (symbols[at].state == State::undefined) refer(*added.symbols[at], symbols[at]);
  }

  void define(Resolution& known, const ObjectSymbol& symbol, std::uint32_t unit) {
    const Held held = symbol.state == State::common ? Held::common : symbol.weak ? Held::weak : Held::strong;
    if (held == Held::strong && known.held == Held::strong && !(symbol.mergeable && known.definition->mergeable) &&
        !link_.line.allow_duplicates) {
      if (symbol.absolute || symbol.mergeable || known.definition->mergeable)
        link_.doubt_if_fails = formatted("`{}` is defined in two ways", symbol.name);
      add_duplicate(known.owner, unit, symbol.name);
    }
    if (held <= known.held) return;
    known.held = held;
    known.owner = unit;
    known.definition = &symbol;
  }

  void add_duplicate(std::uint32_t first, std::uint32_t second, std::string_view name) {
    DuplicateSymbols*& symptom = duplicates_[{first, second}];
    if (!symptom) {
      symptom = &link_.add<DuplicateSymbols>();
      symptom->first = link_.name_of(link_.units[first]);
      symptom->second = link_.name_of(link_.units[second]);
    }
    symptom->symbols.emplace_back(name);
  }

  void refer(Resolution& known, const ObjectSymbol& symbol) {
    if (!known.mentioned && contains(symbol.name, "@")) {
      versioned_.emplace_back(&known, symbol.name);
      for (std::size_t file = 0; file < link_.files.size(); ++file)
        if (link_.files[file].offers) offer_versions(file);
    }
    known.mentioned = true;
    if (linker_ == Linker::lld) known.wanted_by_library = false;
    known.wanted |= !symbol.weak;
    if (!symbol.weak) fetch(known);
  }

  void fetch(const Resolution& symbol) {
    if (symbol.held == Held::archive && linker_ == Linker::lld) take_member(symbol.owner, symbol.member);
  }

  // An object asks for `name@VERSION` through .symver.
  static std::optional<Export> at_version(const Image& library, std::string_view spelling) {
    const std::size_t at = spelling.find('@');
    return offered_by(library, spelling.substr(0, at), spelling.substr(at + 1));
  }

  void offer_versions(std::size_t index) {
    for (const auto& [symbol, spelling] : versioned_)
      if (const auto found = at_version(*link_.files[index].image, spelling)) offer(*symbol, *found, index);
  }

  void offer(Resolution& symbol, const Export& definition, std::size_t index) const {
    const bool is_free = symbol.held <= (linker_ == Linker::mold ? Held::none : Held::archive);
    symbol.contested |= linker_ == Linker::mold && (symbol.held == Held::shared || yields_in_mold(symbol));
    if (symbol.hidden || !is_free) return;
    symbol.held = Held::shared;
    symbol.owner = static_cast<std::uint32_t>(index);
    symbol.version = definition.version;
  }

  // GNU ld's test for an --as-needed library.
  bool is_needed_now(const LinkFile& library, const std::vector<Export>& exports) const {
    const bool is_a_dependency = std::ranges::any_of(link_.files, [&](const LinkFile& earlier) {
      return earlier.offers && earlier.image->binary().needs_library(library.needed_name);
    });
    const auto resolves = [&](const Export& each) {
      const auto known = each.hidden_version ? link_.symbols.end() : link_.symbols.find(each.name);
      return known != link_.symbols.end() && known->second.held == Held::none && !known->second.hidden &&
             (known->second.wanted || (known->second.wanted_by_library && !is_a_dependency));
    };
    return std::ranges::any_of(exports, resolves) || std::ranges::any_of(versioned_, [&](const auto& each) {
             return each.first->held == Held::none && each.first->wanted && at_version(*library.image, each.second);
           });
  }

  void add_shared(std::size_t index) {
    LinkFile& library = link_.files[index];
    const bool as_needed = library.modes.as_needed && !link_.incomplete;
    if (const auto first = libraries_.find(library.needed_name); first != libraries_.end()) {
      if (linker_ != Linker::mold) link_.files[first->second].used |= !as_needed;
      return;
    }
    const auto* exports = library.image->exports();
    const auto* imports = library.image->imports();
    if (!exports || !imports) return link_.add_doubt(library.path + " has symbols that cannot be read");
    if (linker_ == Linker::bfd && as_needed && !is_needed_now(library, *exports)) return;

    ++changes_;
    libraries_[library.needed_name] = index;
    library.offers = true;
    library.used = !as_needed || linker_ == Linker::bfd;
    for (const Export& each : *exports)
      if (!each.hidden_version) offer(link_.symbols[each.name], each, index);
    offer_versions(index);
    for (const Import& import : *imports) {
      Resolution& known = link_.symbols[import.name];
      const bool is_first = !known.mentioned && !known.wanted && !known.mentioned_by_library;
      known.mentioned_by_library = true;
      // `f@V` is another name than the `f` of an archive's index.
      if (import.weak || import.version_need >= 0 || linker_ == Linker::mold) continue;
      known.wanted_by_library |= is_first || linker_ == Linker::bfd;
      if (is_first) known.first_wanted_by = &library;
      fetch(known);
    }
  }

  // mold keeps what the objects and the needed libraries reach.
  void mark_live() {
    const auto reach = [&](const Resolution& symbol, bool by_object) {
      if (symbol.contested && !symbol.is_in_output()) link_.add_doubt("mold has to choose between two definitions");
      if (symbol.held == Held::archive) take_member(symbol.owner, symbol.member);
      if (symbol.held == Held::shared && by_object) link_.files[symbol.owner].used = true;
    };
    for (const std::string& name : link_.line.wanted) reach(link_.symbols[name], true);
    if (link_.job.device_link) reach(link_.symbols["__cudaUnregisterFatBinary"], true);
    std::set<std::size_t> libraries_done;
    for (std::size_t next = 0, before = SIZE_MAX; before != next + libraries_done.size();) {
      before = next + libraries_done.size();
      for (; next < link_.units.size(); ++next)
        for (std::size_t at = 0; at < link_.units[next].symbols.size(); ++at)
          if (const ObjectSymbol& symbol = link_.units[next].object->symbols[at];
              symbol.state == State::undefined && !symbol.weak)
            reach(*link_.units[next].symbols[at], true);
      for (const auto& [name, index] : libraries_)
        if (link_.files[index].used && libraries_done.insert(index).second)
          for (const Import& import : *link_.files[index].image->imports())
            if (!import.weak) reach(link_.symbols[import.name], false);
      if (next < link_.units.size()) before = SIZE_MAX;
    }
  }

  void settle_libraries() {
    const bool weak_counts = linker_ == Linker::mold && !link_.linker_is_before("2");
    for (auto& [name, symbol] : link_.symbols) {
      if (symbol.held == Held::archive) symbol.held = Held::none;
      if (symbol.held != Held::shared) continue;
      if (symbol.hidden) symbol.held = Held::none;
      if (!symbol.hidden && (symbol.wanted || (weak_counts && symbol.mentioned))) link_.files[symbol.owner].used = true;
    }
  }

  ElfLink& link_;
  Linker linker_;
  bool in_one_pass_;
  std::size_t changes_ = 0;
  std::map<std::size_t, Offer> offers_;
  std::map<std::string, std::size_t> libraries_;  // By soname.
  std::set<std::string> archives_seen_;
  std::vector<std::pair<Resolution*, std::string_view>> versioned_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, DuplicateSymbols*> duplicates_;
};

}  // namespace

void resolve_symbols(ElfLink& link) { Resolver(link).resolve(); }

}  // namespace ldcuda
