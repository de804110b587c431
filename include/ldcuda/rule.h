#pragma once

#include <ldcuda/symptom.h>

#include <span>

namespace ldcuda {

class Facts;

// The order in which rules see a symptom. The first rule that has a finding settles it.
enum class Rank : std::uint8_t {
  exact,     // It recognises one particular situation, such as CUDA's driver or a name that was typed wrong.
  specific,  // It knows why the usual way failed.
  general,   // It knows what is wrong, and no more.
  fallback,  // It shows the symptom.
};

struct Findings {
  std::vector<Finding> found;
  Gaps gaps;

  void add(Finding finding) { found.push_back(std::move(finding)); }
  void add(Gap gap) { add_gap(gaps, std::move(gap)); }
};

// One cause. It reads facts and proposes edits, and opens and prints nothing.
struct Rule {
  std::string_view id;
  Family family = Family::not_installed;
  Rank rank = Rank::general;
  // Its page, in Markdown. The first line says what the cause is.
  std::string_view docs;
  void (*check)(const Facts& facts, const Symptom& symptom, Findings& out) = nullptr;
};

using Rules = std::span<const Rule* const>;

// Every file under rules/, by family and then by name. The build writes this function.
Rules all_rules();

}  // namespace ldcuda
