#pragma once

#include <memory>

#include "agent/heat/runner.h"
#include "agent/protocol/run_spec.h"

// Any program, started anew for its one turn of each round, and never suspended.
namespace labbench::agent {

std::unique_ptr<Runner> make_command_runner(const RunSpec& spec, Bench& bench);
void work_on_command();

}  // namespace labbench::agent
