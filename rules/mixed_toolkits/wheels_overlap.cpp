#include "rules/support/cuda_rule.h"
#include "src/cuda/doctor.h"

namespace ldcuda::rules::wheels_overlap {

constexpr std::string_view docs = R"(Two installed wheels own the same files.

NVIDIA's wheels for different CUDA majors, such as `nvidia-cudnn-cu12` and `-cu13`, unpack into one folder. The later
overwrites the earlier, and removing either takes the files of both. Remove both, and install the one that is needed.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* overlap = symptom.as<WheelsOverlap>();
  if (!overlap) return;
  Strings names{overlap->python, "-m", "pip", "uninstall", "-y"};
  for (const std::string& wheel : overlap->wheels) names.push_back(wheel.substr(0, wheel.find('=')));
  const std::string removal = facts.machine().root.empty()
                                  ? shell_command(names)
                                  : "chroot " + shell_word(facts.machine().root) + " " + shell_command(names);
  Proposals ways;
  for (const std::string& wheel : overlap->wheels)
    ways.push_back(
        {formatted("if your framework needs {}, keep that alone", wheel.substr(0, wheel.find('='))),
         {},
         removal + " && " + install_command(facts.machine(), Installer::pip, {"--no-deps", wheel}, overlap->python)});
  out.add({.title = overlap->summary(),
           .evidence = {formatted("both list {}", listing(overlap->files, 1)),
                        "the one that was installed last has overwritten the other"},
           .proposals = std::move(ways)});
}

extern const Rule rule{"wheels-overlap", Family::mixed_toolkits, Rank::exact, docs, check};

}  // namespace ldcuda::rules::wheels_overlap
