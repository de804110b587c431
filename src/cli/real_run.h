#pragma once

#include "src/cli/context.h"
#include "src/verify/trial.h"

// What `verify` and `explain --verify` share.
namespace ldcuda {

// --no-gpu and --timeout.
Options real_run_options();

// --verify, with those two.
Options verify_options();

// Throws Refusal for a bad --timeout, and if the question is about another machine than this one.
ProbeOptions probe_options_of(const Context& context, const Arguments& arguments, std::chrono::seconds usual_limit);

// None without --verify.
std::optional<ProbeOptions> verification_of(const Context& context, const Arguments& arguments);

}  // namespace ldcuda
