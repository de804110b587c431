#pragma once

#include <ldcuda/macho.h>

namespace ldcuda {

// The arguments of Apple's link editor, or of ld64.lld.
struct Ld64Line {
  struct Input {
    enum class Kind : std::uint8_t { file, library, framework, file_list };

    Kind kind = Kind::file;
    std::string name;
    std::string written;  // "-lfoo", "-framework Foo", or the path.
    bool weak = false, reexported = false, whole = false;
  };

  std::string arch;
  std::string output = "a.out";
  Slice::Type type = Slice::Type::program;
  std::string install_name;
  MachVersion min_os = 0, sdk = 0;
  std::vector<Input> inputs;
  Strings library_folders, framework_folders, sdks, rpaths;
  Strings required, may_be_undefined;  // -u and -U
  std::string entry = "_main";
  std::string bundle_loader;
  bool default_folders = true;
  bool dylibs_first = false;
  bool all_load = false;
  bool allows_undefined = false;
  bool two_level = true;
  bool dead_strip = false, dead_strip_dylibs = false;

  Strings gnu_options;     // Those that only GNU ld knows.
  std::string unmodelled;  // The first option whose effect is unknown.
};

Ld64Line parse_ld64_line(const Strings& arguments);

}  // namespace ldcuda
