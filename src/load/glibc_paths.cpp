// How glibc turns path lists, hardware folders and its cache into places to look. See dl-load.c, dl-hwcaps.c and
// dl-cache.c.
#include <ldcuda/path.h>

#include <algorithm>

#include "src/load/linking.h"

namespace ldcuda {
namespace {

// The length of `$NAME` or `${NAME}` at the start of `text`, or zero.
std::size_t token_length(std::string_view text, std::string_view name) {
  text.remove_prefix(1);
  if (text.starts_with('{')) return text.substr(1).starts_with(formatted("{}}}", name)) ? name.size() + 3 : 0;
  if (!text.starts_with(name)) return 0;
  const char next = text.size() > name.size() ? text[name.size()] : '\0';
  return std::isalnum(static_cast<unsigned char>(next)) != 0 || next == '_' ? 0 : name.size() + 1;
}

// $LIB is the end of the first default folder: "lib64", or "lib/x86_64-linux-gnu" on Debian.
std::string lib_token(const Process& process) {
  const std::string& first = process.traits->default_folders.front();
  const std::string last = name_of(first);
  return last.starts_with("lib") ? last : join_path(name_of(parent_of(first)), last);
}

// AT_PLATFORM, or glibc's own name for the processor. Empty where the exact model would be needed.
std::string platform_token(const Process& process) {
  switch (process.platform.processor) {
    case processor::x86_64: return process.machine.cpu.haswell && process.traits->names_haswell ? "haswell" : "x86_64";
    case processor::i386: return "i686";
    case processor::aarch64: return "aarch64";
    default: return {};
  }
}

bool uses_legacy_hwcaps(const Process& process) { return compare_versions(process.traits->release, "2.37") < 0; }

// The folders under glibc-hwcaps/ that this processor can use, best first.
Strings usable_hwcaps(const Process& process) {
  Strings usable;
  for (const std::string& name : process.traits->hwcaps_folders)
    if (name.starts_with("x86-64-v") && leading_number(name.substr(8)) <= process.machine.cpu.isa_level)
      usable.push_back(name);
  return usable;
}

Strings legacy_hwcaps(const Process& process) {
  Strings names{"tls"};
  if (std::string platform = platform_token(process); !platform.empty()) names.push_back(std::move(platform));
  if (process.platform.processor == processor::x86_64 && process.traits->names_haswell) {
    if (process.machine.cpu.intel_avx512) names.emplace_back("avx512_1");
    names.emplace_back("x86_64");
  }
  if (process.platform.processor == processor::i386) names.emplace_back("sse2");
  if (process.platform.processor == processor::aarch64) names.emplace_back("atomics");
  return names;
}

// The bits of a cache entry that stand for those names.
std::uint64_t legacy_hwcap_bits(const Process& process) {
  constexpr std::uint64_t one = 1;
  const Cpu& cpu = process.machine.cpu;
  std::uint64_t bits = one << 63;
  if (process.platform.processor == processor::x86_64 && process.traits->names_haswell)
    bits |= one << 1 | (cpu.intel_avx512 ? one << 2 : 0) | (cpu.haswell ? one << 50 : 0);
  if (process.platform.processor == processor::i386) bits |= one | one << 49;
  if (process.platform.processor == processor::aarch64) bits |= one << 8;
  return bits;
}

bool cache_flags_fit(const Process& process, std::uint32_t flags) {
  const std::uint32_t own = cache_flags(process.interpreter->binary());
  return flags == own || (own == 3 && flags == 1) || (process.platform.processor == processor::arm && flags == 3);
}

}  // namespace

std::optional<std::string> expand_glibc_tokens(const Process& process, const Object& holder, std::string_view text) {
  std::string result;
  bool used_origin = false;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    std::size_t length = 0;
    std::string value;
    if (rest[0] != '$') {
      length = std::min(rest.find('$'), rest.size());
      value = rest.substr(0, length);
    } else if (length = token_length(rest, "ORIGIN"); length != 0) {
      const bool whole_first_part = at == 0 && (length == rest.size() || rest[length] == '/');
      if (!process.secure || whole_first_part) value = holder.origin;
      used_origin = true;
    } else if (length = token_length(rest, "PLATFORM"); length != 0) {
      value = platform_token(process);
    } else if (length = token_length(rest, "LIB"); length != 0) {
      value = lib_token(process);
    } else {
      length = 1;
      value = "$";
    }
    if (value.empty()) return std::nullopt;
    result += value;
    at += length;
  }
  const auto trusts = [&](const std::string& folder) { return is_under(fold_path(result), folder); };
  if (process.secure && used_origin && &holder == process.program &&
      std::ranges::none_of(process.traits->default_folders, trusts))
    return std::nullopt;
  return result;
}

SearchFolders split_glibc_path(const Process& process, const Object& holder, std::string_view list,
                               std::string_view separators) {
  SearchFolders folders;
  if (list.empty()) return folders;
  for (std::string& written : split(list, separators)) {
    std::optional<std::string> path = expand_glibc_tokens(process, holder, written);
    while (path && path->size() > 1 && path->ends_with('/')) path->pop_back();
    folders.push_back({path.value_or(""), std::move(written), !path});
  }
  return folders;
}

Strings glibc_subfolders(const Process& process) {
  Strings subfolders;
  for (const std::string& name : usable_hwcaps(process)) subfolders.push_back("glibc-hwcaps/" + name);
  if (!uses_legacy_hwcaps(process)) return subfolders;
  // Every subset of the names, counted down like a binary number.
  const Strings names = legacy_hwcaps(process);
  for (unsigned subset = (1U << names.size()) - 1; subset != 0; --subset) {
    Strings parts;
    for (std::size_t index = 0; index < names.size(); ++index)
      if ((subset >> (names.size() - 1 - index) & 1) != 0) parts.push_back(names[index]);
    add_unique(subfolders, join(parts, "/"));
  }
  return subfolders;
}

std::optional<std::string> ask_glibc_cache(const Process& process, const std::string& name) {
  if (process.traits->cache_path.empty()) return std::nullopt;
  const LibraryCache* cache = process.machine.files->library_cache(process.traits->cache_path);
  if (!cache) return std::nullopt;
  std::vector<CacheEntry> entries = cache->find(name);
  std::erase_if(entries, [&](const CacheEntry& entry) { return !cache_flags_fit(process, entry.flags); });

  if (entries.size() > 1 || (!entries.empty() && !entries[0].hwcaps_folder.empty()))
    for (const std::string& folder : usable_hwcaps(process))
      for (const CacheEntry& entry : entries)
        if (entry.hwcaps_folder == folder && entry.isa_level <= process.machine.cpu.isa_level) return entry.path;

  const std::uint64_t allowed = uses_legacy_hwcaps(process) ? legacy_hwcap_bits(process) : 0;
  for (const CacheEntry& entry : entries)
    if (entry.hwcaps_folder.empty() && (entry.legacy_hwcaps & ~allowed) == 0) return entry.path;
  return std::nullopt;
}

}  // namespace ldcuda
