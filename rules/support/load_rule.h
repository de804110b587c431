#pragma once

// What a rule about loading includes.
#include <ldcuda/path.h>
#include <ldcuda/rule.h>

#include <algorithm>
#include <functional>

#include "rules/support/packages.h"
#include "rules/support/remedies.h"
#include "rules/support/slips.h"
#include "rules/support/wording.h"
#include "src/load/loader.h"
#include "src/nearby/candidates.h"
