#include "src/bundle/bundle.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>

#include "agent/protocol/json.h"
#include "agent/protocol/text.h"
#include "analysis/formats/formats.h"
#include "src/bundle/anonymiser.h"
#include "src/campaign/results_folder.h"
#include "src/campaign/stored_campaign.h"
#include "src/report/files.h"
#include "src/sweep/names.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSums = "SHA256SUMS";

constexpr std::string_view kReadMe = R"(Benchmark results, bundled by labbench {}.

<device>/<id>.json   one record for each run, with its raw data
sweep.yaml           what was asked for, unless the records were imported
environments.json    the machines, compilers and agents

sha256sum -c SHA256SUMS   checks the files
labbench verify .         also checks that every metric follows from its raw data
labbench report .         prints the tables
labbench reproduce .      measures it all again
{})";

// A line of sha256sum's for each file, by its name. What is not a plain file has none.
std::map<std::string, std::string> sums_of(const fs::path& folder) {
  std::map<std::string, std::string> lines;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
    const std::string name = entry->path().lexically_relative(folder);
    if (name == ".git") entry.disable_recursion_pending();
    if (name == kSums || fs::is_directory(entry->symlink_status())) continue;
    const std::string escaped = boost::replace_all_copy(name, "\\", "\\\\");
    lines[escaped] =
        fs::is_regular_file(entry->symlink_status())
            ? fmt::format("{}{}  {}", escaped == name ? "" : "\\", file_sha256(*entry), escaped)
            : "";
  }
  return lines;
}

void write_new(const fs::path& file, std::string_view text) {
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush))
    throw std::runtime_error("cannot write " + file.string());
}

// Another machine's mathematical library may round differently.
std::optional<std::string> first_difference(const Fields& stored, const Fields& derived) {
  for (const auto& [name, value] : stored) {
    if (!derived.has(name)) return name;
  }
  for (const auto& [name, value] : derived) {
    const auto* number = std::get_if<double>(&value);
    const auto* other = std::get_if<double>(stored.find(name));
    const bool is_close = number != nullptr && other != nullptr &&
                          std::abs(*number - *other) <= 1e-9 * std::abs(*number);
    if (!is_close && !stored.is(name, value)) return name;
  }
  return std::nullopt;
}

std::optional<std::string> fault_in(const RunRecord& record, const RoofsByHeat& roofs) {
  if (record.status == Status::ok && !record.origin && record.measurements.front().failure)
    return "it says ok, and its measurement failed";
  const RunRecord derived = derived_again(record, roofs);
  if (const auto name = first_difference(record.metrics, derived.metrics))
    return *name + " does not follow from its raw data";
  if (record.warnings != derived.warnings || record.check != derived.check)
    return "its warnings or its check do not follow from its raw data";
  return std::nullopt;
}

}  // namespace

std::size_t make_bundle(const fs::path& campaign, const fs::path& folder, bool keep_names) {
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw InputError(folder.string() + " exists already; name a new folder");
  StoredCampaign stored = load_campaign(campaign);
  if (!stored.unreadable.empty()) throw std::runtime_error(stored.unreadable.front());
  const fs::path sweep_file = ResultsFolder(campaign).own(kBundledSweep);
  std::optional<yaml::Node> sweep;
  if (fs::exists(sweep_file)) sweep = *yaml::parse(read_whole(sweep_file), sweep_file);

  Anonymiser anonymiser;
  if (sweep) anonymiser.learn(*sweep);
  for (const RunRecord& record : stored.records) anonymiser.learn(record);
  const fs::path place = fs::weakly_canonical(fs::absolute(folder / ".")).lexically_normal() / "";
  fs::create_directories(place.parent_path().parent_path());
  const TemporaryFolder scratch(place.parent_path());
  const fs::path draft = scratch.path() / "bundle";
  const RoofsByHeat roofs = roofs_by_heat(stored.records);
  std::vector<RunRecord> records;
  for (const RunRecord& record : stored.records) {
    if (const auto fault = fault_in(record, roofs))
      throw std::runtime_error(
          fmt::format("run {}: {}; `labbench reparse` derives it again", record.spec.id, *fault));
    const RunRecord& kept = records.emplace_back(keep_names ? record : anonymiser.clean(record));
    write_new(draft / folder_name(kept.spec.device) / (folder_name(kept.spec.id) + ".json"),
              print_record(kept));
  }
  // The index keeps the order of the runs, and those that were never measured.
  std::string index;
  stored.records = std::move(records);
  for (const Entry& entry : stored.entries_with_missing()) {
    const RunRecord record = entry.is_missing && !keep_names
                                 ? anonymiser.clean(*entry.record)
                                 : RunRecord{entry.record->spec, entry.record->baselines};
    const RunSpec& spec = record.spec;
    index += json::print(IndexedRun{spec.id, spec.device, record.baselines, spec.labels,
                                    spec.workload, spec.parameters, spec.repeat}) +
             "\n";
  }
  write_new(ResultsFolder(draft).own("plan"), index);
  if (sweep)
    write_new(draft / kBundledSweep, yaml::print(keep_names ? *sweep : anonymiser.clean(*sweep)));
  write_new(draft / "environments.json", to_json(devices_table(stored.entries())));
  write_new(draft / "README.txt",
            fmt::format(kReadMe, LABBENCH_VERSION,
                        keep_names ? ""
                                   : "\nNames of hosts and users, addresses and home paths are "
                                     "replaced. Run ids are the original ones.\n"));
  std::string sums;
  for (const auto& [name, line] : sums_of(draft)) sums += line + "\n";
  write_new(draft / kSums, sums);
  fs::rename(draft, place.parent_path());
  return stored.records.size();
}

std::vector<std::string> faults_in_sums(const fs::path& folder) {
  if (!fs::is_regular_file(folder / kSums))
    throw InputError(folder.string() + " is not a bundle: it has no " + kSums);
  std::map<std::string, std::string> actual = sums_of(folder);
  std::vector<std::string> faults;
  const std::string listed = read_whole(folder / kSums);
  for (std::string_view line : split(listed, '\n')) {
    line = trimmed(line, "\r");
    if (line.empty()) continue;
    const std::size_t gap = line.find("  ");
    const std::string name(gap == std::string::npos ? line : line.substr(gap + 2));
    const auto found = actual.extract(name);
    if (found.empty() || found.mapped() != line)
      faults.push_back(found.empty() ? in_quotes(name) + " is listed and missing"
                                     : name + " has changed");
  }
  for (const auto& [name, line] : actual) faults.push_back(name + " is not listed in " + kSums);
  return faults;
}

Verified verify_bundle(const fs::path& folder) {
  Verified verified{.faults = faults_in_sums(folder)};
  const StoredCampaign campaign = load_campaign(folder);
  std::ranges::copy(campaign.unreadable, std::back_inserter(verified.faults));
  const RoofsByHeat roofs = roofs_by_heat(campaign.records);
  for (const RunRecord& record : campaign.records) {
    std::optional<std::string> fault;
    try {
      fault = fault_in(record, roofs);
    } catch (const std::exception& error) {
      fault = std::string("its metrics cannot be derived: ") + error.what();
    }
    if (fault) verified.faults.push_back(fmt::format("run {}: {}", record.spec.id, *fault));
  }
  verified.records = campaign.records.size();
  if (ResultsFolder(folder).all_runs().size() > verified.records + campaign.unreadable.size())
    verified.faults.emplace_back("it holds records that its index leaves out");
  return verified;
}

}  // namespace labbench
