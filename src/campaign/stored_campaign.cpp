#include "src/campaign/stored_campaign.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/metrics.h"
#include "analysis/roofline.h"
#include "src/campaign/store.h"
#include "src/system/memory.h"
#include "src/system/parallel.h"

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

StoredCampaign read_runs(const ResultsFolder& folder, std::vector<IndexedRun> runs,
                         bool from_plan) {
  require_room(2 * runs.size() * sizeof(RunRecord), "cannot read " + folder.root().string());
  // A place that stays without an id has no record.
  StoredCampaign campaign{std::vector<RunRecord>(runs.size())};
  std::vector<std::string> troubles(runs.size());
  for_each_in_parallel(runs.size(), [&](std::size_t at) {
    try {
      std::optional<RunRecord> record = folder.read(runs[at].device, runs[at].id);
      if (!record) return;
      if (from_plan) {
        record->baselines = std::move(runs[at].baselines);
        record->spec.labels = std::move(runs[at].labels);
      }
      campaign.records[at] = std::move(*record);
    } catch (const std::runtime_error& error) {
      troubles[at] = error.what();
    }
  });
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (campaign.records[at].spec.id.empty()) campaign.missing.push_back(stand_in_for(runs[at]));
    if (!troubles[at].empty()) campaign.unreadable.push_back(std::move(troubles[at]));
  }
  std::erase_if(campaign.records, [](const RunRecord& it) { return it.spec.id.empty(); });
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
