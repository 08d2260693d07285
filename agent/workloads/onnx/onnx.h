#pragma once

#include <memory>

#include "agent/heat/runner.h"

namespace labbench::agent {

std::unique_ptr<Runner> make_onnx_runner(const RunSpec& spec, Bench& bench);
void work_on_onnx();

}  // namespace labbench::agent
