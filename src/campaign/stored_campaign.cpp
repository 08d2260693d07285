#include "src/campaign/stored_campaign.h"

#include <algorithm>
#include <future>
#include <thread>
#include <unordered_map>

#include "analysis/metrics.h"
#include "analysis/roofline.h"
#include "src/campaign/store.h"

namespace labbench {
namespace {

RunRecord stand_in_for(const IndexedRun& run) {
  return {.spec = {.id = run.id,
                   .device = run.device,
                   .workload = run.workload,
                   .parameters = run.parameters,
                   .repeat = run.repeat,
                   .labels = run.labels},
          .baselines = run.baselines,
          .status = Status::unsupported,
          .detail = "it has no record; run the sweep"};
}

std::vector<Entry> entries_of(std::span<const RunRecord> records,
                              std::span<const RunRecord> missing) {
  std::vector<Entry> all;
  for (const RunRecord& record : records) all.push_back({&record});
  for (const RunRecord& record : missing) all.push_back({.record = &record, .is_missing = true});
  std::unordered_map<std::string_view, Entry*> by_id;
  for (Entry& entry : all) by_id[entry.record->spec.id] = &entry;
  for (Entry& entry : all) {
    for (const std::string& id : entry.record->baselines) {
      if (!by_id.contains(id)) continue;
      entry.baselines.push_back(by_id[id]->record);
      by_id[id]->is_baseline = true;
    }
  }
  return all;
}

StoredCampaign read_share(const ResultsFolder& folder, std::span<IndexedRun> runs, bool from_plan) {
  StoredCampaign campaign;
  for (IndexedRun& run : runs) {
    try {
      std::optional<RunRecord> record = folder.read(run.device, run.id);
      if (!record) {
        campaign.missing.push_back(stand_in_for(run));
        continue;
      }
      if (from_plan) {
        record->baselines = std::move(run.baselines);
        record->spec.labels = std::move(run.labels);
      }
      campaign.records.push_back(std::move(*record));
    } catch (const std::runtime_error& error) {
      campaign.missing.push_back(stand_in_for(run));
      campaign.unreadable.emplace_back(error.what());
    }
  }
  return campaign;
}

StoredCampaign read_runs(const ResultsFolder& folder, std::vector<IndexedRun> runs,
                         bool from_plan) {
  const std::size_t each = std::max<std::size_t>(
      runs.size() / std::max(std::thread::hardware_concurrency(), 1U) + 1, 100);
  std::vector<std::future<StoredCampaign>> shares;
  for (std::size_t first = 0; first < runs.size(); first += each) {
    shares.push_back(std::async(std::launch::async, read_share, std::cref(folder),
                                std::span(runs).subspan(first, std::min(each, runs.size() - first)),
                                from_plan));
  }
  StoredCampaign campaign;
  campaign.records.reserve(runs.size());
  for (std::future<StoredCampaign>& future : shares) {
    StoredCampaign share = future.get();
    std::ranges::move(share.records, std::back_inserter(campaign.records));
    std::ranges::move(share.missing, std::back_inserter(campaign.missing));
    std::ranges::move(share.unreadable, std::back_inserter(campaign.unreadable));
  }
  return campaign;
}

std::vector<IndexedRun> runs_of(const ResultsFolder& folder, bool& from_plan) {
  std::vector<IndexedRun> runs = folder.planned_runs(from_plan);
  if (runs.empty()) {
    throw InputError(folder.root().string() +
                     " holds no campaign; name the output folder, such as results/<name>");
  }
  return runs;
}

}  // namespace

std::vector<Entry> StoredCampaign::entries() const { return entries_of(records, {}); }

std::vector<Entry> StoredCampaign::entries_with_missing() const {
  return entries_of(records, missing);
}

std::map<std::string, std::size_t> StoredCampaign::unmeasured() const {
  std::map<std::string, std::size_t> counts;
  for (const RunRecord& record : missing) ++counts[record.spec.device];
  return counts;
}

StoredCampaign load_campaign(const std::filesystem::path& folder) {
  const ResultsFolder results(folder);
  bool from_plan = false;
  std::vector<IndexedRun> runs = runs_of(results, from_plan);
  return read_runs(results, std::move(runs), from_plan);
}

RoofsByHeat roofs_by_heat(std::span<const RunRecord> records) {
  RoofsByHeat roofs;
  for (const RunRecord& record : records) {
    for (const Measurement& measurement : record.measurements) {
      if (record.spec.workload == kRoofWorkload && !measurement.failure)
        roofs[measurement.heat] = &measurement;
    }
  }
  return roofs;
}

RunRecord derived_again(RunRecord record, const RoofsByHeat& roofs) {
  for (Measurement& measurement : record.measurements) {
    std::optional<Roof>& roof = measurement.roof;
    if (roof && roofs.contains(roof->heat)) roof = roof_of(roof->run_id, *roofs.at(roof->heat));
  }
  derive_metrics(record);
  return record;
}

Reparsed reparse_campaign(const std::filesystem::path& folder) {
  bool from_plan = false;
  runs_of(ResultsFolder(folder), from_plan);  // before the store makes a campaign of any folder
  Store store{ResultsFolder(folder)};
  StoredCampaign campaign = read_runs(store.folder(), store.folder().all_runs(), false);
  const RoofsByHeat roofs = roofs_by_heat(campaign.records);
  Reparsed result{campaign.records.size(), 0, campaign.unreadable};
  for (RunRecord record : campaign.records) {
    const std::string before = print_record(record);
    try {
      record = derived_again(record, roofs);
    } catch (const std::exception& error) {
      result.unreadable.push_back("cannot derive the metrics of " + record.spec.id + ": " +
                                  error.what());
      continue;
    }
    if (print_record(record) == before) continue;
    // Kept, as a paper may quote the earlier figures.
    const StoredRecord changed{&record, true};
    store.land({&changed, 1});
    ++result.changed;
  }
  return result;
}

}  // namespace labbench
