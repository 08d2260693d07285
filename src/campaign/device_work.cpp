#include "src/campaign/device_work.h"

namespace labbench {

DeviceShare::DeviceShare(const Plan& its_plan, const Device& its_device)
    : plan(its_plan), device(its_device) {
  for (const PlannedHeat& heat : plan.heats) {
    if (plan.runs[heat.front()].spec.device != device.name) continue;
    heats.push_back(&heat);
    for (const std::size_t run : heat) {
      runs.push_back(run);
      const auto& command = plan.runs[run].spec.command;
      if (command && !command->files.empty())
        inputs.sets.try_emplace(inputs_folder(command->files),
                                Inputs::Set{device.folder, command->files});
      if (const auto& model = plan.runs[run].spec.model; model && !model->files.empty()) {
        const std::string key = inputs_folder(model->files);
        inputs.sets.try_emplace(key, Inputs::Set{plan.host_files.at(key), model->files});
      }
      if (const auto& file = plan.runs[run].spec.weights_file)
        inputs.files[file->sha256] = plan.host_files.at(file->sha256);
      const auto& kernel = plan.runs[run].spec.kernel_definition;
      if (!kernel || !kernel->candidate) continue;
      for (const CandidateLibrary& library : kernel->candidate->libraries) {
        inputs.files[library.sha256] = plan.shelf.find(library.sha256);
      }
    }
  }
}

DeviceState DeviceShare::inspect(AgentLink& link) const {
  std::vector<Finding> findings = link.inspect(specs_of(plan, runs));
  DeviceState state{link.environment()};
  for (std::size_t at = 0; at < runs.size(); ++at)
    state.findings[runs[at]] = std::move(findings[at]);
  return state;
}

}  // namespace labbench
