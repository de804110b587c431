#pragma once

#include <ldcuda/report.h>
#include <ldcuda/rule.h>

namespace ldcuda {

// docs/report.schema.json describes it.
std::string report_as_json(const Report& report);

std::string rules_as_json(Rules rules);

}  // namespace ldcuda
