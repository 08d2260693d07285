#pragma once

#include <memory>

#include "agent/heat/runner.h"
#include "agent/protocol/run_spec.h"

// The peak arithmetic rate, and the read bandwidth of each cache level and of DRAM.
namespace labbench::agent {

std::unique_ptr<Runner> make_roof_runner(const RunSpec& spec, Bench& bench);
void work_on_roof();

}  // namespace labbench::agent
