// Makes room for edited tables without moving any code or data.
//
// LIEF's builder makes room by shifting every address of a position-independent file by a page. That spoils debug
// information, and code that finds its own ELF header through `__ehdr_start`. So it is not used for ELF.
//
// A table that still fits is rewritten where it is. One that has grown goes to a new last segment. That segment needs
// a program header, so the table of those grows too. It stays at the front, where `strip` expects it, and the notes
// or hash table behind it make way by going to the new segment as well. Only if what lies behind it cannot move,
// or is unknown for want of section headers, does it go there itself.
#include <algorithm>
#include <stdexcept>

#include "formats/bytes.h"
#include "src/patch/elf_tables.h"

namespace ldcuda::patch {
namespace {

constexpr std::uint64_t table_alignment = 8;

Place program_headers(const ElfTables& tables) {
  return {.offset = tables.segments_offset, .size = tables.segments_size()};
}

std::vector<Segment>::const_iterator after_last_load(const ElfTables& tables) {
  return std::find_if(tables.segments.rbegin(), tables.segments.rend(),
                      [](const Segment& segment) { return segment.type == elf::pt_load; })
      .base();
}

// A table that may be moved, and the size that it must have after the edit.
struct Table {
  Place place;
  std::uint64_t size = 0;
};

std::vector<Table> movable_tables(const ElfTables& original, const ElfTables& edited) {
  std::vector<Table> tables{{original.strings_place, edited.strings.size()}};
  for (const Place& place : original.movable) tables.push_back({place, place.size});
  tables.push_back({original.place_of(elf::pt_dynamic), edited.dynamic_size()});
  if (original.interpreter) tables.push_back({original.place_of(elf::pt_interp), edited.interpreter_size()});
  return tables;
}

// The segment that an earlier edit added, known by holding nothing but tables. Replacing it keeps edits from piling up.
std::optional<Place> earlier_addition(const ElfTables& original, const std::vector<Table>& tables) {
  const Segment& last = *(after_last_load(original) - 1);
  std::uint64_t filled = last.place.contains(program_headers(original)) ? original.segments_size() : 0;
  for (const Table& table : tables)
    if (last.place.contains(table.place)) filled += round_up(table.place.size, table_alignment);
  if (last.place.end() != original.described_size || last.memory_size != last.place.size ||
      filled != round_up(last.place.size, table_alignment))
    return std::nullopt;
  return last.place;
}

// Whether the program headers can grow over `room`, which follows them.
bool can_vacate(const ElfTables& original, const std::vector<Table>& tables, const Place& room) {
  const auto maps_both = [&](const Segment& segment) {
    return segment.type == elf::pt_load && segment.place.contains(program_headers(original)) &&
           segment.place.contains(room);
  };
  const auto is_in_the_way = [&](const Section& section) {
    return section.place.overlaps(room) &&
           std::ranges::none_of(tables, [&](const Table& table) { return table.place.contains(section.place); });
  };
  if (original.section_headers.overlaps(room)) return false;  // Go puts them there.
  return room.size == 0 || (!original.sections.empty() && std::ranges::any_of(original.segments, maps_both) &&
                            std::ranges::none_of(original.sections, is_in_the_way));
}

// An empty segment on the first page that is free in memory, and in the file after `file_end`.
Segment new_segment(const ElfTables& tables, std::uint64_t file_end, bool takes_program_headers) {
  constexpr std::uint64_t smallest_page = 0x1000, largest_page = 0x10000, highest_address = std::uint64_t{1} << 47;
  constexpr std::uint64_t cheap_padding = std::uint64_t{16} << 20;
  std::uint64_t memory_end = 0;
  for (const Segment& segment : tables.segments) {
    if (segment.type != elf::pt_load) continue;
    if (segment.place.address > highest_address || segment.memory_size > highest_address)
      throw std::runtime_error("it has no room left in its address space");
    memory_end = std::max(memory_end, segment.place.address + segment.memory_size);
  }
  const Segment& first = *tables.segment(elf::pt_load);
  const std::uint64_t page = std::clamp(first.alignment, smallest_page, largest_page);
  Place place{.offset = round_up(file_end, page), .address = round_up(memory_end, page)};

  // Some readers take the first segment's distance from offset to address for that of all: Linux before 5.18 to find
  // the program headers, and old releases of ldconfig to find the strings. Keeping it costs padding as large as .bss.
  const std::uint64_t distance = first.place.address - first.place.offset;
  const std::uint64_t address = std::max(place.address, round_up(file_end + distance, page));
  if (takes_program_headers || (tables.value(elf::dt_soname) && address - distance - file_end <= cheap_padding))
    place = {.offset = address - distance, .address = address};
  return {.type = elf::pt_load, .flags = elf::pf_r, .place = place, .alignment = page};
}

Place append(Segment& segment, std::uint64_t size) {
  const std::uint64_t start = round_up(segment.place.size, table_alignment);
  segment.memory_size = segment.place.size = start + size;
  segment.physical_address = segment.place.address;
  return {segment.place.offset + start, segment.place.address + start, size};
}

void set_place(Segment& segment, const Place& place) {
  if (segment.place == place) return;
  segment.place = place;
  segment.physical_address = place.address;
  segment.memory_size = place.size;
}

struct Move {
  Place from;
  Place to;
};

// Where a table, or a part of one, has gone.
Place after_moves(const std::vector<Move>& moves, const Place& place) {
  for (const auto& [from, to] : moves) {
    if (place.offset == from.offset && (place.size >= from.size || to.size != from.size)) return to;
    const std::uint64_t start = place.offset - from.offset;
    if (from.contains(place)) return {to.offset + start, to.address + start, place.size};
  }
  return place;
}

void follow_moves(ElfTables& tables, const std::vector<Move>& moves) {
  for (Segment& segment : tables.segments)
    if (segment.type == elf::pt_dynamic || segment.type == elf::pt_interp || segment.type == elf::pt_note ||
        segment.type == elf::pt_gnu_property)
      set_place(segment, after_moves(moves, segment.place));
  for (Section& section : tables.sections) section.place = after_moves(moves, section.place);
  tables.strings_place = after_moves(moves, tables.strings_place);
  for (DynamicEntry& entry : tables.dynamic) {
    if (entry.tag == elf::dt_strsz) entry.value = tables.strings_place.size;
    if (entry.tag != elf::dt_strtab && entry.tag != elf::dt_symtab && entry.tag != elf::dt_hash &&
        entry.tag != elf::dt_gnu_hash)
      continue;
    const auto move = std::ranges::find(moves, entry.value, [](const Move& each) { return each.from.address; });
    if (move != moves.end()) entry.value = move->to.address;
  }
}

void insert_segment(ElfTables& tables, Segment added, const Place& headers) {
  if (added.place.contains(tables.place_of(elf::pt_dynamic))) added.flags |= elf::pf_w;  // The loader writes there.
  tables.segments.insert(after_last_load(tables), added);
  tables.segments_offset = headers.offset;
  for (Segment& segment : tables.segments)
    if (segment.type == elf::pt_phdr) set_place(segment, headers);
}

}  // namespace

std::vector<Rewrite::Copy> lay_out_elf(const ElfTables& original, ElfTables& edited) {
  const std::vector<Table> tables = movable_tables(original, edited);
  const auto has_grown = [](const Table& table) { return table.size > table.place.size; };
  if (edited.segments.size() == original.segments.size() && std::ranges::none_of(tables, has_grown))
    return {{0, 0, original.file_size}};

  const std::optional<Place> replaced = earlier_addition(original, tables);
  if (replaced) edited.segments.erase(after_last_load(edited) - 1);
  const Place given_up = replaced.value_or(Place{});
  const std::uint64_t kept = replaced ? replaced->offset : original.file_size;

  Place headers{original.segments_offset, original.place_of(elf::pt_phdr).address,
                edited.segments_size() + edited.segment_header_size()};
  const Place room{.offset = program_headers(original).end(), .size = headers.size - original.segments_size()};
  const bool headers_move = given_up.overlaps(headers) || !can_vacate(original, tables, room);
  Segment added = new_segment(edited, kept, headers_move);
  if (headers_move) headers = append(added, headers.size);

  std::vector<Rewrite::Copy> copies{{0, 0, kept}};
  std::vector<Move> moves;
  for (const Table& table : tables) {
    // The strings always lead. If a note did, llvm-strip would give the whole segment that note's alignment.
    const bool must_move = table.place == original.strings_place || has_grown(table) ||
                           table.place.overlaps(given_up) || (!headers_move && table.place.overlaps(room));
    if (!must_move) continue;
    const Place to = append(added, table.size);
    copies.push_back({table.place.offset, to.offset, std::min(table.place.size, to.size)});
    moves.push_back({table.place, to});
  }
  follow_moves(edited, moves);
  insert_segment(edited, added, headers);

  // Installers and bundlers append a payload, and look for it from the start of the file or from its end.
  // Repeating it serves both.
  copies.push_back({original.described_size, added.place.end(), original.file_size - original.described_size});
  return copies;
}

}  // namespace ldcuda::patch
