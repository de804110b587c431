#pragma once

#include <ldcuda/report.h>
#include <ldcuda/rule.h>
#include <ldcuda/survey.h>

namespace ldcuda {

// docs/report.schema.json describes it.
std::string report_as_json(const Report& report);

// The same, with the tables of `doctor`.
std::string survey_as_json(const Survey& survey, const Report& report);

std::string rules_as_json(Rules rules);

}  // namespace ldcuda
