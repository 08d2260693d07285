#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "src/campaign/progress.h"
#include "src/campaign/resume.h"
#include "src/campaign/store.h"

namespace labbench {

// What a heat, or the lack of one, brought for one run.
struct Outcome {
  std::size_t run;
  std::optional<Measurement> measurement;
  std::optional<Failure> failure;
  bool joins = false;  // an `ok` record gains the measurement, and is not replaced
};

// The records of a campaign's selected runs, in memory and on disk. Any thread can use it.
class Ledger {
 public:
  // Takes the folder's lock, and reads what is there.
  Ledger(const Plan& plan, Progress& progress, Board* board = nullptr);

  std::vector<HeatWork> remaining_work(const std::vector<const PlannedHeat*>& heats,
                                       const DeviceState& device, ResumeOptions options);

  [[nodiscard]] bool has_roof(std::size_t roof_run, const Environment& environment);

  // Stores them together. A measured record never gives way to a transport failure.
  void enter(std::vector<Outcome> outcomes, const DeviceState* device);

  // Says why these runs could not be reached, where they have no record that says more.
  void enter_unreached(std::span<const std::size_t> runs, const Failure& failure,
                       const DeviceState* device = nullptr);

  // Gives stored runs the roofs and metric rules that they were measured without, and hands over.
  Records close();

 private:
  [[nodiscard]] const Measurement* roof_measured_in(std::optional<std::size_t> roof_run,
                                                    const Environment& environment) const;
  [[nodiscard]] std::optional<Roof> roof_for(std::optional<std::size_t> roof_run,
                                             const Environment& environment) const;
  StoredRecord start_record(Outcome outcome, const DeviceState* device);
  StoredRecord extend_record(Outcome outcome, const DeviceState& device);
  void post(std::size_t run) const;

  const Plan& plan_;
  Progress& progress_;
  Board* board_;
  std::mutex mutex_;
  Store store_;
  Records records_;
};

}  // namespace labbench
