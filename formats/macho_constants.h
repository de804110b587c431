#pragma once

#include <cstdint>

// From Apple's loader.h, fat.h, nlist.h and cs_blobs.h, which no Linux system has.
namespace ldcuda::macho {

constexpr std::uint32_t magic_32 = 0xFEEDFACE, magic_64 = 0xFEEDFACF, fat_32 = 0xCAFEBABE, fat_64 = 0xCAFEBABF;
constexpr std::uint32_t two_level = 0x80;

constexpr std::uint32_t required = 0x80000000;
constexpr std::uint32_t lc_segment = 0x1, lc_symtab = 0x2, lc_load_dylib = 0xC, lc_id_dylib = 0xD,
                        lc_load_weak_dylib = 0x18 | required, lc_segment_64 = 0x19, lc_uuid = 0x1B,
                        lc_rpath = 0x1C | required, lc_code_signature = 0x1D, lc_reexport_dylib = 0x1F | required,
                        lc_dyld_info = 0x22, lc_dyld_info_only = 0x22 | required, lc_upward_dylib = 0x23 | required,
                        lc_min_macos = 0x24, lc_min_ios = 0x25, lc_environment = 0x27, lc_main = 0x28 | required,
                        lc_min_tvos = 0x2F, lc_min_watchos = 0x30, lc_build_version = 0x32,
                        lc_exports_trie = 0x33 | required, lc_chained_fixups = 0x34 | required,
                        lc_fileset_entry = 0x35 | required;

constexpr bool names_a_dependency(std::uint32_t command) {
  return command == lc_load_dylib || command == lc_load_weak_dylib || command == lc_reexport_dylib ||
         command == lc_upward_dylib;
}

constexpr std::uint32_t signature_magic = 0xFADE0CC0, code_directory_magic = 0xFADE0C02;
constexpr std::uint8_t hash_sha256 = 2;

}  // namespace ldcuda::macho
