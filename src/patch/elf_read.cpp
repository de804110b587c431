#include <LIEF/ELF/Binary.hpp>
#include <LIEF/ELF/Parser.hpp>
#include <LIEF/ELF/Section.hpp>
#include <LIEF/ELF/Segment.hpp>
#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "src/patch/elf_tables.h"

namespace ldcuda::patch {
namespace {

using Content = LIEF::span<const std::uint8_t>;

[[noreturn]] void damaged(const std::string& how) { throw std::runtime_error("it is damaged: " + how); }

std::uint64_t number_at(const ElfTables& tables, Content content, std::uint64_t offset, std::size_t size) {
  if (offset > content.size() || size > content.size() - offset) damaged("a table runs past its segment");
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < size; ++index)
    number = number << 8 | content[offset + (tables.is_big_endian ? index : size - 1 - index)];
  return number;
}

// LIEF accepts a file that is cut short, so every range that a header names is checked here.
void describe(ElfTables& tables, std::uint64_t offset, std::uint64_t size) {
  if (size == 0) return;
  if (offset > tables.file_size || size > tables.file_size - offset) damaged("it is shorter than its headers say");
  tables.described_size = std::max(tables.described_size, offset + size);
}

Place place_of(const LIEF::ELF::Section& section) {
  return {section.file_offset(), section.virtual_address(), section.size()};
}

void read_headers(const LIEF::ELF::Binary& binary, ElfTables& tables) {
  const LIEF::ELF::Header& header = binary.header();
  tables.is_64_bit = header.identity_class() == LIEF::ELF::Header::CLASS::ELF64;
  tables.is_big_endian = header.identity_data() == LIEF::ELF::Header::ELF_DATA::MSB;
  tables.is_mips = header.machine_type() == LIEF::ELF::ARCH::MIPS;
  tables.segments_offset = header.program_headers_offset();
  describe(tables, tables.segments_offset, header.numberof_segments() * tables.segment_header_size());
  tables.section_headers = {.offset = header.section_headers_offset(),
                            .size = std::uint64_t{header.numberof_sections()} * header.section_header_size()};
  describe(tables, tables.section_headers.offset, tables.section_headers.size);

  for (const LIEF::ELF::Segment& segment : binary.segments()) {
    describe(tables, segment.file_offset(), segment.physical_size());
    tables.segments.push_back({.type = static_cast<std::uint32_t>(LIEF::ELF::Segment::to_value(segment.type())),
                               .flags = static_cast<std::uint32_t>(segment.flags()),
                               .place = {segment.file_offset(), segment.virtual_address(), segment.physical_size()},
                               .physical_address = segment.physical_address(),
                               .memory_size = segment.virtual_size(),
                               .alignment = segment.alignment()});
  }
  if (tables.segments.size() != header.numberof_segments()) damaged("its program headers cannot be read");

  std::uint64_t header_offset = header.section_headers_offset();
  for (const LIEF::ELF::Section& section : binary.sections()) {
    if (section.type() != LIEF::ELF::Section::TYPE::NOBITS) {
      describe(tables, section.file_offset(), section.size());
      if (section.has(LIEF::ELF::Section::FLAGS::ALLOC) && section.size() > 0)
        tables.sections.push_back({header_offset, place_of(section)});
    }
    header_offset += header.section_header_size();
  }
}

// Other notes may hold offsets to the code, or be found by the code through a symbol.
bool is_plain_note(const LIEF::ELF::Section& section) {
  const std::string& name = section.name();
  return name.starts_with(".note.gnu.") || name == ".note.ABI-tag" || name == ".note.package" ||
         name == ".note.go.buildid";
}

void find_movable(const LIEF::ELF::Binary& binary, ElfTables& tables) {
  using Type = LIEF::ELF::Section::TYPE;
  for (const LIEF::ELF::Section& section : binary.sections())
    if (section.type() == Type::HASH || section.type() == Type::GNU_HASH || section.type() == Type::DYNSYM)
      tables.movable.push_back(place_of(section));
  for (const Segment& segment : tables.segments) {
    const auto pins_it = [&](const LIEF::ELF::Section& section) {
      return section.type() != Type::NOBITS && place_of(section).overlaps(segment.place) && !is_plain_note(section);
    };
    const auto sections = binary.sections();
    if (segment.type == elf::pt_note && std::none_of(sections.begin(), sections.end(), pins_it))
      tables.movable.push_back(segment.place);
  }
}

struct Mapped {
  std::uint64_t offset;
  Content content;  // From the address to the end of its segment.
};

Mapped at_address(const LIEF::ELF::Binary& binary, std::uint64_t address) {
  for (const LIEF::ELF::Segment& segment : binary.segments()) {
    const std::uint64_t distance = address - segment.virtual_address();
    if (segment.is_load() && address >= segment.virtual_address() && distance < segment.content().size())
      return {segment.file_offset() + distance, segment.content().subspan(distance)};
  }
  damaged("a table lies outside its segments");
}

// From the bytes, because LIEF's own entries forget a processor-specific tag that it does not know.
void read_dynamic(const LIEF::ELF::Binary& binary, const Segment& segment, ElfTables& tables) {
  const Mapped table = at_address(binary, segment.place.address);
  if (table.offset != segment.place.offset) damaged("its dynamic section is not where it is loaded from");
  const std::size_t word = tables.word_size();
  for (std::uint64_t offset = 0;; offset += 2 * word) {
    const std::uint64_t tag = number_at(tables, table.content, offset, word);
    if (tag == elf::dt_null) return;
    tables.dynamic.push_back({tag, number_at(tables, table.content, offset + word, word)});
  }
}

void read_strings(const LIEF::ELF::Binary& binary, ElfTables& tables) {
  const auto address = tables.value(elf::dt_strtab);
  const auto size = tables.value(elf::dt_strsz);
  if (!address || !size || *size == 0) damaged("it has no dynamic string table");
  const Mapped table = at_address(binary, *address);
  if (*size > table.content.size()) damaged("its string table runs past its segment");
  tables.strings_place = {table.offset, *address, *size};
  tables.strings.assign(reinterpret_cast<const char*>(table.content.data()), *size);
}

void read_version_needs(const LIEF::ELF::Binary& binary, ElfTables& tables) {
  constexpr std::uint64_t vn_file = 4, vn_next = 12;
  const auto address = tables.value(elf::dt_verneed);
  if (!address) return;
  const Mapped table = at_address(binary, *address);
  for (std::uint64_t offset = 0, step = 1; step != 0; offset += step) {
    tables.version_needs.push_back(
        {table.offset + offset + vn_file, number_at(tables, table.content, offset + vn_file, 4)});
    step = number_at(tables, table.content, offset + vn_next, 4);
  }
}

}  // namespace

ElfTables read_elf(const std::string& path) {
  const auto binary = LIEF::ELF::Parser::parse(path, {.parse_relocations = false,
                                                      .parse_dyn_symbols = false,
                                                      .parse_symtab_symbols = false,
                                                      .parse_symbol_versions = false,
                                                      .parse_notes = false,
                                                      .parse_overlay = false});
  if (!binary) damaged("its ELF header cannot be read");
  ElfTables tables;
  tables.file_size = std::filesystem::file_size(path);
  read_headers(*binary, tables);
  const Segment* dynamic = tables.segment(elf::pt_dynamic);
  if (!dynamic || dynamic->place.size == 0) throw std::runtime_error("it is not dynamically linked");
  read_dynamic(*binary, *dynamic, tables);
  read_strings(*binary, tables);
  find_movable(*binary, tables);
  read_version_needs(*binary, tables);
  if (tables.segment(elf::pt_interp)) tables.interpreter = binary->interpreter();
  return tables;
}

}  // namespace ldcuda::patch
