#pragma once

#include <memory>
#include <optional>
#include <set>

#include "src/campaign/device_work.h"
#include "src/campaign/ledger.h"
#include "src/campaign/scheduler.h"
#include "src/monitor/board.h"

namespace labbench {

// What all lanes of a campaign have in common.
struct CampaignState {
  ResumeOptions options;
  Ledger& ledger;
  Scheduler& scheduler;
  Progress& progress;
  Board* board = nullptr;
  std::atomic<bool> left_work_undone = false;
};

// One connection to a device, kept up for as long as the device has heats to measure.
class Lane {
 public:
  Lane(CampaignState& campaign, DeviceWork& work);

  // On a thread of its own. Throws Interrupted, or if records cannot be stored.
  void run();

 private:
  // False if the device is given up, or has no work left.
  bool reconnect();
  bool keep_connecting();
  void connect();
  void offer_work();
  void do_task(const Task& task);
  void measure(const std::vector<std::size_t>& runs, std::size_t new_runs, HeatProgress& progress);
  void ensure_roof(std::size_t roof_run, HeatProgress& progress);
  void lose_link(const LinkLost& lost, const std::optional<Task>& task);
  void give_up();
  void note(const std::string& text);
  void post(Board::LinkEvent event) const;
  void tick();

  CampaignState& campaign_;
  DeviceWork& work_;
  std::size_t number_;
  std::unique_ptr<Transport> transport_;
  std::optional<AgentLink> link_;
  DeviceState state_;
  std::set<std::size_t> roofs_tried_;  // on this connection
  bool connecting_ = false;
  bool has_connected_ = false;
  std::string last_trouble_;
};

}  // namespace labbench
