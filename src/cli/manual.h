#pragma once

#include "src/cli/verb.h"

namespace ldcuda {

// The manual page ("man") or the completions for a shell ("bash", "zsh"). Throws Refusal for any other kind.
std::string reference_text(const std::string& kind, const std::vector<const Verb*>& verbs);

}  // namespace ldcuda
