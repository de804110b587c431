#include "rules/support/link_rule.h"

namespace ldcuda::rules::driver_library_for_link {

constexpr std::string_view docs =
    R"(`-lcuda` or `-lnvidia-ml` finds nothing, as on every machine without NVIDIA's driver.

These libraries come with the driver, not with the toolkit. For linking, the toolkit has stand-ins in `lib64/stubs`.
Give that folder with `-L`, and never with `-rpath` or `LD_LIBRARY_PATH`. Containers often get `libcuda.so.1` without
the `libcuda.so` that `-lcuda` needs.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* missing = symptom.as<LinkLibraryMissing>();
  if (!missing || !is_listed("cuda nvidia-ml", missing->name)) return;
  const Build& build = *missing->build;
  const std::string word = "-l" + missing->name, file = "lib" + missing->name + ".so";
  const NearbyFiles copies = libraries_near(facts, build, missing->name, true);
  Proposals proposals;
  for (const NearbyFile& copy : copies) {
    const std::string folder = "-L" + copy.folder();
    if (proposals.size() > 6) break;
    proposals = proposals + (has_link_name(copy, *missing)
                                 ? Proposals{CommandEdit(build)
                                                 .replace(word, {folder, word})
                                                 .propose(formatted("add {}, for the link alone", shell_word(folder)))}
                                 : ways_to_link(build, copy.path, word));
  }
  if (copies.empty())
    proposals.push_back(
        {formatted("add -L for the toolkit's lib64/stubs folder, which has a {0} for linking (package "
                   "cuda-{1}-dev); or, where the driver is installed, write -l:{0}.1",
                   file, missing->name == "cuda" ? "driver" : "nvml")});
  out.add(
      {.title = formatted("`{}` finds no {}: that library comes with the driver", word, file),
       .evidence = {where_linker_looked(build),
                    missing->skipped.empty() ? ""
                                             : formatted("skipped {}, for another platform", listing(missing->skipped)),
                    copies.empty() ? ""
                    : is_stub_library(facts.machine(), copies.front().path)
                        ? copies.front().path + " is the toolkit's stub, which is made for linking without a driver"
                        : copies.front().shown() + " would serve"},
       .proposals = std::move(proposals),
       .cause = "driver",
       .subject = "`" + word + "`"});
}

extern const Rule rule{"driver-library-for-link", Family::driver_library, Rank::exact, docs, check};

}  // namespace ldcuda::rules::driver_library_for_link
