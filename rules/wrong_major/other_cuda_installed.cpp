#include "rules/support/cuda_rule.h"

namespace ldcuda::rules::other_cuda_installed {

constexpr std::string_view docs = R"(The file is built for another CUDA toolkit or cuDNN than those that are installed.

Each soname belongs to certain toolkits: `libcudart.so.11.0` is that of every CUDA 11, and `libcufft.so.11` is CUDA
12's. Major versions install side by side, and a newer driver runs them all. A symlink from one to another does not work.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const LibraryMissing* missing = plainly_missing(symptom);
  if (!missing) return;
  const std::string& name = missing->name();
  const auto range = toolkits_of_soname(name);
  const Process& process = *missing->process;
  if (!(range || (is_cudnn_library(name) && contains(name, ".so."))) ||
      !candidates_for(facts, process, *missing->search).empty())
    return;
  const Candidates others = other_releases(facts, process, name);
  if (others.empty()) return;

  Strings have, evidence{needed_by(*missing->search)};
  for (const Candidate& other : others) {
    const auto own = toolkits_of_soname(other.image->binary().soname.value_or(name_of(other.path)));
    const std::string runtime = own ? join_path(other.folder(), soname_in_toolkit("libcudart", own->last)) : "";
    std::string version =
        version_of_file(facts.machine(), !range || cuda_stem(name) == "libcudart" ? other.path : runtime).version;
    if (own && (version.empty() || !own->holds(version) || !facts.files().status(runtime).exists()))
      version = own->shown().substr(std::string_view("CUDA ").size());
    if (!version.empty()) add_unique(have, range && !contains(version, " ") ? major_minor(version) : version);
    if (evidence.size() <= 3) evidence.push_back("found " + with_reason(other));
  }
  // The file itself shows a link that took one library from a forgotten folder.
  std::string stale;
  for (const Need& need : missing->needer().binary().needs)
    if (const auto other = toolkits_of_soname(need.name);
        range && other && !other->holds(major_of(range->first) < 11 ? range->first : range->release()) &&
        !range->release().empty())
      stale = formatted("it also needs `{}`, of {}, so its link mixed two toolkits", need.name, other->shown());
  evidence.push_back(stale);
  evidence.emplace_back("versions with different sonames are not interchangeable, so a symlink between them is no fix");

  std::ranges::sort(have, [](const std::string& a, const std::string& b) { return compare_versions(a, b) < 0; });
  const std::string product = range ? "CUDA" : "cuDNN";
  const std::string needed =
      range ? range->shown() : formatted("cuDNN {}", major_of(name.substr(name.find(".so.") + 4)));
  const Proposals rebuild{
      {stale.empty() ? formatted("or use a build of {} for {} {}", missing->needer().name(), product,
                                 have.empty() ? "as installed" : have.back())
                     : formatted("link {} again, with one toolkit's folder first in -L", missing->needer().name())}};
  Proposals installs = ways_to_get_cuda_library(facts, &process, name);
  installs.resize(std::min<std::size_t>(installs.size(), 2));
  out.add({.title = formatted("`{}` needs {} (`{}`); you have {}", missing->needer().name(), needed, name,
                              have.empty() ? "another" : listing(have, 4)),
           .evidence = std::move(evidence),
           .proposals = stale.empty() ? installs + rebuild : rebuild + installs,
           .cause = product,
           .subject = "`" + name + "`"});
}

extern const Rule rule{"other-cuda-installed", Family::wrong_major, Rank::specific, docs, check};

}  // namespace ldcuda::rules::other_cuda_installed
