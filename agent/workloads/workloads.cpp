#include "agent/workloads/workloads.h"

#include <array>

#include "agent/workloads/command/command.h"
#include "agent/workloads/gemm/gemm.h"
#include "agent/workloads/llama/llama.h"
#include "agent/workloads/onnx/onnx.h"
#include "agent/workloads/roof/roof.h"

namespace labbench::agent {

const Workload& workload_named(std::string_view name) {
  static constexpr std::array kWorkloads{
      Workload{"gemm", make_gemm_runner, work_on_gemm},
      Workload{"command", make_command_runner, work_on_command},
      Workload{kLlamaWorkload, make_llama_runner, work_on_llama},
      Workload{kOnnxWorkload, make_onnx_runner, work_on_onnx},
      Workload{kRoofWorkload, make_roof_runner, work_on_roof},
  };
  for (const Workload& workload : kWorkloads) {
    if (workload.name == name) return workload;
  }
  throw std::runtime_error("this agent has no workload " + std::string(name));
}

}  // namespace labbench::agent
