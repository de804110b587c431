#pragma once

#include <ldcuda/survey.h>

#include "src/cuda/inventory.h"
#include "src/cuda/symptoms.h"
#include "src/engine/facts.h"

// `doctor`: whether the CUDA that this shell builds with, the one that it runs with, and the driver fit together.
namespace ldcuda {

Observation observe_cuda(const Machine& machine);
Survey survey_cuda(const Machine& machine);

// Two things that should be of one release are not.
struct ReleasesDiffer final : Symptom {
  enum class What : std::uint8_t { home, headers, link_time, run_time, cudnn_headers, framework };

  struct Side {
    std::string role;  // "nvcc on PATH"
    std::string path;
    std::string version;
    std::string root;               // Of its toolkit.
    std::string variable, element;  // What makes it the one in effect, if a variable does.
  };

  What what = What::home;
  Side reference, other;

  std::string key() const override { return formatted("releases {} {}", static_cast<int>(what), other.variable); }
  std::string summary() const override;
  Family likely_family() const override { return Family::mixed_toolkits; }
};

struct BadVariable final : Symptom {
  enum class Why : std::uint8_t { dead, no_toolkit, misspelt };

  Why why = Why::dead;
  std::string name;
  std::string value;  // Of a list, the element.
  std::string meant;  // The right name, or for the others a value that would do.
  bool is_list = false;

  std::string key() const override {
    return formatted("variable {} {}", name, why == Why::misspelt || !is_list ? "" : value);
  }
  std::string summary() const override;
  Family likely_family() const override { return Family::not_searched; }
};

// A toolkit is installed, and a program without a run path would not find its runtime.
struct RuntimeOffPath final : Symptom {
  std::string library;

  std::string key() const override { return "runtime off the path"; }
  std::string summary() const override { return "the loader finds no CUDA runtime by itself"; }
  Family likely_family() const override { return Family::not_searched; }
};

struct WheelsOverlap final : Symptom {
  Strings wheels;  // As pip takes them: "nvidia-cudnn-cu12==9.1.0.70".
  Strings files;
  std::string python;

  std::string key() const override { return "overlap " + join(wheels, " "); }
  std::string summary() const override;
  Family likely_family() const override { return Family::mixed_toolkits; }
};

struct InstallDamaged final : Symptom {
  std::string what;  // "the CUDA toolkit in /usr/local/cuda-11.8"
  Strings flaws;
  std::string wheel, python;  // For a wheel.

  std::string key() const override { return "damaged " + what; }
  std::string summary() const override { return what + " is incomplete"; }
  Family likely_family() const override { return Family::not_installed; }
};

// The steps that look at one thing each.
void check_variables(const Machine& machine, const CudaInventory& inventory, Symptoms& symptoms);
void check_installs(const Machine& machine, const CudaInventory& inventory, const std::string& root_in_use,
                    Symptoms& symptoms);
void check_wheels(const Machine& machine, const std::string& python, const std::string& site, Symptoms& symptoms);
// The variables that name a toolkit's top folder.
Strings home_variables();

}  // namespace ldcuda
