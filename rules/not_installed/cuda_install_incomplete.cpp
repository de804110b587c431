#include "rules/support/cuda_rule.h"
#include "src/cuda/doctor.h"

namespace ldcuda::rules::cuda_install_incomplete {

constexpr std::string_view docs = R"(A toolkit, cuDNN or wheel is only partly there.

A removal that was cut short leaves links that lead nowhere. Removing one of two wheels that share a folder takes the
files of the other too. It is a warning for the install in use, and otherwise a note.)";

static void check(const Facts& facts, const Symptom& symptom, Findings& out) {
  const auto* damaged = symptom.as<InstallDamaged>();
  if (!damaged) return;
  Strings flaws = damaged->flaws;
  if (flaws.size() > 3) flaws = {flaws[0], flaws[1], formatted("and {} more", flaws.size() - 2)};
  out.add({.title = damaged->summary(),
           .evidence = std::move(flaws),
           .proposals = {
               damaged->wheel.empty()
                   ? Proposal{"install it again, or remove what is left of it"}
                   : Proposal{"install the wheel again",
                              {},
                              install_command(facts.machine(), Installer::pip,
                                              {"--force-reinstall", "--no-deps", damaged->wheel}, damaged->python)}}});
}

extern const Rule rule{"cuda-install-incomplete", Family::not_installed, Rank::exact, docs, check};

}  // namespace ldcuda::rules::cuda_install_incomplete
