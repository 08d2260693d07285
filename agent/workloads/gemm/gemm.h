#pragma once

#include <memory>

#include "agent/heat/runner.h"
#include "agent/protocol/run_spec.h"

// The agent makes the inputs and checks the outputs. The worker only prepares and calls the kernel.
namespace labbench::agent {

std::unique_ptr<Runner> make_gemm_runner(const RunSpec& spec, Bench& bench);
void work_on_gemm();

}  // namespace labbench::agent
