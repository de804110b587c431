#pragma once

// What a rule about CUDA includes.
#include "rules/support/cuda_advice.h"
#include "rules/support/load_rule.h"
#include "src/cuda/inventory.h"
#include "src/cuda/layout.h"
#include "src/cuda/tables.h"
