#pragma once

#include <ldcuda/rule.h>

namespace ldcuda {

// One line for each rule, under its family.
std::string rule_list(Rules rules);
std::string rule_page(const Rule& rule);
// All the pages: the text of docs/rules.md.
std::string rules_as_markdown(Rules rules);

}  // namespace ldcuda
