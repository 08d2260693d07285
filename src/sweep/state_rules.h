#pragma once

#include <vector>

#include "src/sweep/workload_rules.h"

// The parameters of every workload that are about the machine: its sensors, clock, cores and heat.
namespace labbench {

std::vector<Parameter> state_parameters();

// Settles what they imply for each other. Throws InputError if they contradict.
void resolve_state(RunSpec& spec);

}  // namespace labbench
