#include "rules/support/mac_rule.h"

namespace ldcuda::rules::linux_library_on_macos {

constexpr std::string_view docs = R"(The Linux build of a library or program is on a Mac.

macOS loads only Mach-O files, whose libraries are named like `libcudnn.5.dylib`. `libcudnn.so.5` is an ELF file for
Linux, and no renaming or symlink makes it load.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto bad = bad_mac_file(facts, symptom, {Rejection::linux_file});
  if (!bad) return;
  const bool cuda = is_cuda_dylib(bad->path);
  out.add(
      {.title = bad->wanted == "`" + name_of(bad->path) + "`"
                    ? formatted("{} is built for Linux, and macOS cannot use it", bad->path)
                    : formatted("{} is wanted, but {} is the Linux build", bad->wanted, bad->path),
       .evidence = Strings{"it is an ELF file, and macOS takes only Mach-O; no renaming or symlink helps"} +
                   bad->evidence + Strings{cuda ? cuda_on_macos_ended() : ""},
       .proposals = bad->ways + Proposals{{cuda ? formatted("get the macOS (osx) build of {} from NVIDIA's archive, "
                                                            "and unpack it in place of the Linux one",
                                                            dylib_stem(bad->path))
                                                : formatted("install or build {} for macOS", dylib_stem(bad->path))}},
       .cause = parent_of(bad->path),
       .subject = bad->wanted});
}

extern const Rule rule{"linux-library-on-macos", Family::wrong_platform, Rank::specific, docs, check};

}  // namespace ldcuda::rules::linux_library_on_macos
