#pragma once

// What a rule about compiling or linking includes.
#include <ldcuda/path.h>
#include <ldcuda/rule.h>

#include <algorithm>

#include "rules/support/command_edit.h"
#include "rules/support/link_search.h"
#include "rules/support/packages.h"
#include "rules/support/remedies.h"
#include "rules/support/wording.h"
#include "src/cuda/inventory.h"
#include "src/cuda/tables.h"
#include "src/link/library_files.h"
#include "src/link/word_list.h"
