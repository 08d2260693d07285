#pragma once

#include <memory>

#include "agent/heat/runner.h"

// What any workload's runner can be wrapped in.
namespace labbench::agent {

// Samples the sensors during its turns, and adds the turns for energy and the idle floor.
std::unique_ptr<Runner> metered(std::unique_ptr<Runner> runner, const RunSpec& spec, Bench& bench);

// Puts the machine into the state that the run asks for, before each start and turn.
std::unique_ptr<Runner> conditioned(std::unique_ptr<Runner> runner, const RunSpec& spec,
                                    Bench& bench);

// Passes everything on.
class Wrapper : public Runner {
 public:
  explicit Wrapper(std::unique_ptr<Runner> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] MemoryNeed memory_need() const override { return inner_->memory_need(); }
  std::vector<DeviceFile> inspect() override { return inner_->inspect(); }
  std::vector<std::string> files_read() override { return inner_->files_read(); }
  [[nodiscard]] std::optional<kernels::GpuFacts> gpu() const override { return inner_->gpu(); }
  void tune(SharedInputs& inputs) override { inner_->tune(inputs); }
  [[nodiscard]] bool is_one_shot() const override { return inner_->is_one_shot(); }
  [[nodiscard]] double turn_s() const override { return inner_->turn_s(); }
  std::optional<std::string> prepare_stretches() override { return inner_->prepare_stretches(); }
  Stretch work_for(double seconds) override { return inner_->work_for(seconds); }
  void release() override { inner_->release(); }

 protected:
  [[nodiscard]] Runner& inner() const { return *inner_; }

 private:
  std::unique_ptr<Runner> inner_;
};

}  // namespace labbench::agent
