#pragma once

#include <memory>

#include "agent/heat/runner.h"

namespace labbench::agent {

std::unique_ptr<Runner> make_llama_runner(const RunSpec& spec, Bench& bench);
void work_on_llama();

}  // namespace labbench::agent
