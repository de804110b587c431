// A Mach-O slice is a header and a list of load commands, which point at everything else. A universal file is a
// big-endian table of slices, one for each processor. Offsets inside a slice count from the slice's start.
#include "formats/macho_file.h"

#include <algorithm>

#include "formats/archive.h"
#include "formats/macho_constants.h"
#include "formats/macho_signature.h"

namespace ldcuda {
namespace {

std::string arch_name(std::uint32_t cpu, std::uint32_t subtype) {
  subtype &= 0x00FFFFFFU;
  switch (cpu) {
    case 0x01000007: return subtype == 8 ? "x86_64h" : "x86_64";
    case 0x0100000C: return subtype == 2 ? "arm64e" : "arm64";
    case 0x0200000C: return "arm64_32";
    case 0x01000012: return "ppc64";
    case 7: return "i386";
    case 12: return subtype == 9 ? "armv7" : subtype == 11 ? "armv7s" : formatted("arm subtype {}", subtype);
    case 18: return subtype == 0 ? "ppc" : formatted("ppc subtype {}", subtype);
    default: return formatted("processor {:#x}", cpu);
  }
}

Slice::Type slice_type(std::uint32_t file_type) {
  switch (file_type) {
    case 1: return Slice::Type::object;
    case 2: return Slice::Type::program;
    case 6: return Slice::Type::dylib;
    case 8: return Slice::Type::bundle;
    case 9: return Slice::Type::stub;
    case 10: return Slice::Type::debug_symbols;
    default: return Slice::Type::other;
  }
}

// The bytes in the order that their magic says. None if they are no slice.
std::optional<Bytes> as_slice(Bytes bytes) {
  for (const bool big_endian : {false, true})
    if (const Bytes view = bytes.in_order(big_endian); view.holds(0, 4) && (view.u32(0) | 1U) == macho::magic_64)
      return view;
  return std::nullopt;
}

std::string_view fixed_name(Bytes bytes, std::uint64_t at) {
  const std::string_view field = bytes.slice(at, 16, "a name").chars();
  return field.substr(0, field.find('\0'));
}

class CommandReader {
public:
  CommandReader(Bytes file, Slice& slice, SliceTables& tables) : file_(file), slice_(slice), tables_(tables) {}

  void read() {
    tables_ = {.whole = file_, .wide = file_.u32(0) == macho::magic_64};
    const std::uint64_t header_size = tables_.wide ? 32 : 28;
    if (!file_.holds(0, header_size) || !file_.holds(header_size, file_.u32(20)))
      throw Malformed(formatted("it is cut short: its {} bytes end inside its load commands", file_.size()));
    slice_.arch = arch_name(file_.u32(4), file_.u32(8));
    slice_.type = slice_type(file_.u32(12));
    slice_.two_level = (file_.u32(24) & macho::two_level) != 0;
    slice_.has_uuid = false;
    content_start_ = file_.size();

    const Bytes commands = file_.slice(header_size, file_.u32(20), "a load command");
    std::uint64_t at = 0;
    for (std::uint32_t left = file_.u32(16); left > 0; --left) {
      const std::uint32_t size = commands.u32(at + 4);
      if (size < 8) throw Malformed("a load command is shorter than its own header");
      read_command(commands.slice(at, size, "a load command"));
      at += size;
    }
    const std::uint64_t end = header_size + commands.size();
    slice_.header_room = static_cast<std::int64_t>(content_start_ - std::min(content_start_, end));
    if (slice_.type == Slice::Type::dylib && !slice_.id) throw Malformed("it is a library with no LC_ID_DYLIB");
    if (!tables_.signature.empty()) slice_.signature = read_signature(file_, tables_.signature, end);
  }

private:
  // The bytes that an offset and a size in the command name.
  Bytes table(Bytes command, std::uint64_t at, const char* what, std::uint64_t unit = 1) const {
    const std::uint64_t offset = command.u32(at), size = command.u32(at + 4) * unit;
    require(offset, size);
    return size == 0 ? Bytes() : file_.slice(offset, size, what);
  }

  void require(std::uint64_t offset, std::uint64_t size) const {
    if (size != 0 && !file_.holds(offset, size))
      throw Malformed(formatted("it is cut short: it has {} bytes, and needs {}", file_.size(), offset + size));
  }

  void read_segment(Bytes command, bool wide) {
    const std::uint64_t word = wide ? 8 : 4, section_size = wide ? 80 : 68, sections_at = 40 + 4 * word;
    const std::uint64_t offset = command.word(24 + 2 * word, wide), size = command.word(24 + 3 * word, wide);
    if (slice_.type != Slice::Type::debug_symbols) require(offset, size);
    if (offset != 0 && size != 0) content_start_ = std::min(content_start_, offset);
    for (std::uint64_t index = 0; index < command.u32(sections_at - 8); ++index) {
      const Bytes section = command.slice(sections_at + index * section_size, section_size, "a section header");
      if (const std::uint64_t start = section.u32(32 + 2 * word); start != 0)
        content_start_ = std::min(content_start_, start);
      slice_.restrict_section |= fixed_name(section, 0) == "__restrict" && fixed_name(section, 16) == "__RESTRICT";
    }
  }

  static Dylib dylib_of(Bytes command) {
    constexpr std::uint32_t marks_flags = 0x1A741800;  // In place of the timestamp, since macOS 15.
    const std::uint32_t kind = command.u32(0);
    const std::uint32_t flags = command.u32(8) == 28 && command.u32(12) == marks_flags ? command.u32(24) : 0;
    return {.name = std::string(command.string(command.u32(8))),
            .current = command.u32(16),
            .compatibility = command.u32(20),
            .weak = kind == macho::lc_load_weak_dylib || (flags & 1U) != 0,
            .reexported = kind == macho::lc_reexport_dylib || (flags & 2U) != 0,
            .upward = kind == macho::lc_upward_dylib || (flags & 4U) != 0};
  }

  // A library for both macOS and Catalyst has two such commands.
  void set_platform(std::uint32_t platform, MachVersion min_os, MachVersion sdk) {
    if (slice_.platform == Slice::macos) return;
    slice_.platform = platform;
    slice_.min_os = min_os;
    slice_.sdk = sdk;
  }

  void set_old_platform(std::uint32_t platform, Bytes command) {
    set_platform(platform, command.u32(8), command.u32(12) == 0 ? command.u32(8) : command.u32(12));
  }

  void read_command(Bytes command) {
    const std::uint32_t kind = command.u32(0);
    if (macho::names_a_dependency(kind)) return slice_.dylibs.push_back(dylib_of(command));
    switch (kind) {
      case macho::lc_segment:
      case macho::lc_segment_64: read_segment(command, kind == macho::lc_segment_64); break;
      case macho::lc_id_dylib: slice_.id = dylib_of(command); break;
      case macho::lc_rpath: slice_.rpaths.emplace_back(command.string(command.u32(8))); break;
      case macho::lc_environment: slice_.environment.emplace_back(command.string(command.u32(8))); break;
      case macho::lc_uuid: slice_.has_uuid = true; break;
      case macho::lc_build_version: set_platform(command.u32(8), command.u32(12), command.u32(16)); break;
      case macho::lc_min_macos: set_old_platform(Slice::macos, command); break;
      case macho::lc_min_ios: set_old_platform(2, command); break;
      case macho::lc_min_tvos: set_old_platform(3, command); break;
      case macho::lc_min_watchos: set_old_platform(4, command); break;
      case macho::lc_code_signature: tables_.signature = table(command, 8, "the code signature"); break;
      case macho::lc_symtab:
        tables_.symbols = table(command, 8, "the symbol table", tables_.wide ? 16 : 12);
        tables_.strings = table(command, 16, "a symbol's name");
        break;
      case macho::lc_dyld_info:
      case macho::lc_dyld_info_only:
        tables_.has_dyld_info = true;
        tables_.binds = table(command, 16, "a bind opcode");
        tables_.lazy_binds = table(command, 32, "a lazy bind opcode");
        tables_.trie = table(command, 40, "the export trie");
        break;
      case macho::lc_exports_trie: tables_.trie = table(command, 8, "the export trie"); break;
      case macho::lc_chained_fixups:
        tables_.has_dyld_info = slice_.chained_fixups = true;
        tables_.chained_fixups = table(command, 8, "the chained fixups");
        break;
      case macho::lc_main:
      case macho::lc_fileset_entry: break;
      default:
        if ((kind & macho::required) != 0) slice_.unknown_command = kind;
    }
  }

  Bytes file_;
  Slice& slice_;
  SliceTables& tables_;
  std::uint64_t content_start_ = 0;
};

}  // namespace

MachFile::MachFile(Bytes file) {
  if (file.starts_with("!<arch>\n")) {
    add_archive(file);
  } else if (file.holds(0, 8) && (file.in_order(true).u32(0) | 1U) == macho::fat_64) {
    add_universal(file.in_order(true));
  } else {
    add_slice(file);
  }
  if (facts_.slices.empty()) throw Malformed("it holds code for no processor");
}

void MachFile::add_slice(Bytes bytes, std::string_view member) {
  const std::optional<Bytes> slice = as_slice(bytes);
  if (!slice) throw Malformed(facts_.universal ? "a slice has no Mach-O header" : "it is cut short");
  CommandReader(*slice, facts_.slices.emplace_back(Slice{.member = std::string(member)}), tables_.emplace_back())
      .read();
}

void MachFile::add_archive(Bytes file) {
  facts_.archive = true;
  for (const Archive::Member& member : read_archive(file).members) {
    const Bytes bytes = file.slice(member.offset, member.size, "a member");
    if (bytes.starts_with("\177ELF")) throw Malformed("its members are ELF files");
    if (as_slice(bytes)) add_slice(bytes, member.name);
  }
}

// The checks of dyld's Universal.cpp.
void MachFile::add_universal(Bytes file) {
  constexpr std::uint32_t most_slices = 16;
  facts_.universal = true;
  const bool wide = facts_.wide_offsets = file.u32(0) == macho::fat_64;
  const std::uint64_t entry_size = wide ? 32 : 20, count = file.u32(4);
  if (count > most_slices) throw Malformed(formatted("its universal header lists {} slices", count));
  if (!file.holds(8, count * entry_size)) throw Malformed("it is cut short inside its universal header");
  std::vector<std::pair<std::uint64_t, std::uint64_t>> taken{{0, 8 + count * entry_size}};
  Strings seen;
  for (std::uint64_t at = 8; at < 8 + count * entry_size; at += entry_size) {
    const std::string arch = arch_name(file.u32(at), file.u32(at + 4));
    const std::uint64_t offset = file.word(at + 8, wide), size = file.word(at + (wide ? 16 : 12), wide);
    if (!file.holds(offset, size))
      throw Malformed(formatted("it is cut short: its {} slice ends beyond its {} bytes", arch, file.size()));
    if (std::ranges::any_of(taken,
                            [&](const auto& other) { return offset < other.second && other.first < offset + size; }))
      throw Malformed(formatted("its {} slice overlaps another", arch));
    if (!add_unique(seen, arch)) throw Malformed(formatted("it has two {} slices", arch));
    taken.emplace_back(offset, offset + size);

    const Bytes bytes = file.slice(offset, size, "a slice");
    if (bytes.starts_with("!<arch>\n")) {
      add_archive(bytes.in_order(false));
      continue;
    }
    add_slice(bytes);
    const Slice& slice = facts_.slices.back();
    if (slice.arch != arch) throw Malformed(formatted("its {} slice holds code for {}", arch, slice.arch));
    if (slice.type != Slice::Type::object && slice.type != Slice::Type::debug_symbols &&
        offset % (slice.is_arm() ? 0x4000 : 0x1000) != 0)
      throw Malformed(formatted("its {} slice does not start on a page", arch));
  }
}

}  // namespace ldcuda
