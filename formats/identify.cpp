#include "formats/identify.h"

#include <algorithm>

namespace ldcuda {
namespace {

using namespace std::string_view_literals;

struct Magic {
  std::string_view bytes;
  Content content;
};

constexpr Magic magics[] = {
    {"\xCF\xFA\xED\xFE", Content::macho},
    {"\xCE\xFA\xED\xFE", Content::macho},
    {"\xFE\xED\xFA\xCE", Content::macho},
    {"\xFE\xED\xFA\xCF", Content::macho},
    {"\xCA\xFE\xBA\xBF", Content::macho},
    {"!<arch>\n", Content::archive},
    {"!<thin>\n", Content::archive},
    {"BC\xC0\xDE", Content::bitcode},
    {"\x1F\x8B", Content::compressed},
    {"\3757zXZ\0"sv, Content::compressed},
    {"\x28\xB5\x2F\xFD", Content::compressed},
    {"BZh9", Content::compressed},
    {"PK\3\4", Content::zip},
    {"#!", Content::script},
    {"version https://git-lfs.", Content::lfs_pointer},
};

bool is_text(std::string_view head) {
  return std::ranges::none_of(
      head, [](char c) { return static_cast<std::uint8_t>(c) < 0x20 && !contains("\t\n\r\f\x1b", {&c, 1}); });
}

// Git without symlinks, unzip and some file shares store a link as a file that holds its target.
std::optional<std::string> link_target_in(std::string_view head, std::uint64_t size) {
  if (head.starts_with("XSym\n")) {  // The form of SMB shares: the target is the fourth line.
    const Strings parts = lines(head);
    return parts.size() > 3 ? std::optional(parts[3]) : std::nullopt;
  }
  if (head.starts_with("link ")) head.remove_prefix(5);  // Subversion
  const std::string_view target = trim(head);
  if (size > 512 || target.find_first_of(" \t\r\n(") != std::string_view::npos) return std::nullopt;
  if (!contains(target, ".so") && !contains(target, ".dylib")) return std::nullopt;
  return std::string(target);
}

bool is_linker_script(std::string_view head) {
  return std::ranges::any_of(Strings{"GROUP(", "GROUP (", "INPUT(", "INPUT (", "OUTPUT_FORMAT(", "GNU ld script"},
                             [&](const std::string& command) { return contains(head, command); });
}

Content content_of(Bytes file, std::string_view head) {
  if (file.empty()) return Content::empty;
  for (const Magic& magic : magics)
    if (head.starts_with(magic.bytes)) return magic.content;
  // A Java class has its version, 45 or more, where a universal binary has its count of slices.
  if (head.starts_with("\xCA\xFE\xBA\xBE") && file.holds(4, 4))
    return file.in_order(true).u32(4) < 43 ? Content::macho : Content::java_class;
  if (head.find_first_not_of('\0') == std::string_view::npos) return Content::zeros;
  if (!is_text(head)) return head.starts_with("MZ") ? Content::windows : Content::data;
  if (is_linker_script(head)) return Content::linker_script;
  const std::string start = lower(head.substr(0, 256));
  return contains(start, "<!doctype html") || contains(start, "<html") ? Content::html : Content::text;
}

}  // namespace

Binary identify(Bytes file, std::optional<ElfFile>* sound_elf, const Peek& peek) {
  if (file.starts_with("\177ELF")) return identify_elf(file, sound_elf, peek);
  const std::string_view head = file.chars().substr(0, 2048);
  Binary binary{.content = content_of(file, head), .size = file.size()};
  if (binary.content != Content::text && binary.content != Content::script) return binary;
  // A carriage return stays: to the kernel it is part of a #! line.
  binary.first_line = head.substr(0, std::min<std::size_t>(head.find_first_of("\n\0"sv), 256));
  if (binary.content == Content::script) return binary;
  if (auto target = link_target_in(head, file.size())) {
    binary.content = Content::link_text;
    binary.first_line = std::move(*target);
  }
  return binary;
}

}  // namespace ldcuda
