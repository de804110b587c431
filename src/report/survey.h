#pragma once

#include <ldcuda/survey.h>

#include "src/report/text.h"

namespace ldcuda {

// The two tables, and then the findings.
std::string survey_as_text(const Survey& survey, const Report& report, const TextStyle& style);

// For a bug tracker. Each spelling of the home folder is written as ~.
std::string survey_as_markdown(const Survey& survey, const Report& report, const Strings& homes);

}  // namespace ldcuda
