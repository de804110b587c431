#pragma once

#include "src/cli/context.h"
#include "src/diagnosis/package_question.h"

namespace ldcuda {

// The answer for the one Python package that is asked about, if that is the whole question.
Report about_package(const Context& context, const Arguments& arguments);

// As `target_names`, but empty where the package's answer stands alone.
Strings target_names_beside(const Report& package, const Context& context, const Arguments& arguments);

}  // namespace ldcuda
