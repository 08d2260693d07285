#include "src/campaign/campaign.h"

#include <fmt/format.h>

#include <list>
#include <system_error>

#include "src/campaign/device_campaign.h"
#include "src/campaign/interrupt.h"

namespace labbench {
namespace {

std::optional<RunRecord> read_unless_damaged(const Store& store, const RunSpec& spec) {
  try {
    return store.folder().read(spec.device, spec.id);
  } catch (const RecordTooNew&) {
    throw;
  } catch (const std::system_error&) {
    throw;
  } catch (const std::runtime_error& error) {
    say(fmt::format("{}; it is moved aside and measured again", error.what()));
    return std::nullopt;
  }
}

}  // namespace

CampaignResult run_campaign(const Plan& plan, const CampaignOptions& options) {
  Store store{ResultsFolder(plan.output)};
  CampaignResult result{Records(plan.runs.size())};
  for (const PlannedHeat& heat : plan.heats) {
    throw_if_interrupted();
    for (const std::size_t run : heat) {
      if (options.fresh) store.move_aside(plan.runs[run].spec);
      result.records[run] = read_unless_damaged(store, plan.runs[run].spec);
    }
  }
  store.write_plan(plan);

  Progress progress;
  std::list<DeviceCampaign> devices;
  for (const Device& device : plan.devices) {
    try {
      devices.emplace_back(CampaignState{plan, store, result.records, progress}, device,
                           options.resume);
    } catch (const LinkLost& lost) {
      throw_if_interrupted();
      progress.note(fmt::format("{}: {}", device.name, lost.what()));
      result.reached_all_devices = false;
    }
  }
  for (DeviceCampaign& device : devices) device.run();
  return result;
}

}  // namespace labbench
