#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "agent/protocol/file_hashes.h"
#include "agent/protocol/gemm_spec.h"
#include "analysis/tables/cells.h"
#include "analysis/tables/reproduction_table.h"
#include "src/bundle/bundle.h"
#include "src/bundle/reproduction.h"
#include "src/bundle/sums.h"
#include "src/campaign/campaign.h"
#include "src/campaign/interrupt.h"
#include "src/campaign/results_folder.h"
#include "src/campaign/store.h"
#include "src/cli/commands.h"
#include "src/cli/output.h"
#include "src/report/campaigns.h"
#include "src/sweep/stored_sweep.h"
#include "src/sweep/values.h"
#include "src/system/files.h"
#include "src/system/memory.h"
#include "src/system/say.h"

namespace labbench::cli {
namespace {

namespace fs = std::filesystem;

std::vector<RunRecord> read_originals(const Arguments& arguments) {
  std::vector<RunRecord> records;
  if (fs::is_directory(arguments.file)) {
    if (is_bundle(arguments.file)) {
      if (const auto faults = faults_in_sums(arguments.file); !faults.empty())
        throw InputError(faults.front());
    }
    const Campaigns campaigns(std::array{arguments.file});
    for (const Entry& entry : campaigns.where(arguments.where)) records.push_back(*entry.record);
  } else {
    try {
      records.push_back(record_in(arguments.file, read_whole(arguments.file)));
    } catch (const std::exception& error) {
      throw InputError(error.what());
    }
  }
  std::erase_if(records, [](const RunRecord& it) { return it.spec.workload == kRoofWorkload; });
  const std::size_t others = std::erase_if(
      records, [](const RunRecord& it) { return it.origin || !it.metrics.has("time_s"); });
  if (others > 0) say(counted(others, "run") + " left out: imported, or with no figure to compare");
  return records;
}

Device chosen_device(const Arguments& arguments) {
  const std::vector<Device> devices =
      read_devices(arguments.devices.empty() ? yaml::Node() : *yaml::load(arguments.devices),
                   fs::path(arguments.devices).parent_path());
  if (devices.size() == 1 && arguments.device.empty()) return devices.front();
  std::vector<std::string> names;
  for (const Device& device : devices) names.push_back(device.name);
  return *std::ranges::find(devices, read_choice("--device", arguments.device, names),
                            &Device::name);
}

// Lists the env that the runs had. It applies only with --trust, where they all had the same.
void take_variables(const Arguments& arguments, const std::set<std::string>& names,
                    Device& device) {
  const fs::path file = fs::path(arguments.file) / kBundledSweep;
  const fs::path own = ResultsFolder(arguments.file).own(kBundledSweep);
  if (!fs::is_regular_file(file) && !fs::is_regular_file(own)) return;
  edited(*yaml::load(fs::is_regular_file(file) ? file : own), [&](std::span<const std::string> keys,
                                                                  const yaml::Node& node) {
    if (keys.size() != 4 || keys[0] != "devices" || !names.contains(keys[1]) || keys[2] != "env")
      return true;
    const char* const obstacle = node.text == kWithheld || device.variables.has(keys[3])
                                     ? "yours applies, if you set one"
                                 : !arguments.trust ? "not used without --trust"
                                 : names.size() > 1 ? "not used unless --where picks that device"
                                                    : nullptr;
    say(fmt::format("env of {}: {}={}; {}", keys[1], keys[3], node.text,
                    obstacle == nullptr ? "used" : obstacle));
    if (obstacle == nullptr) device.variables.set(keys[3], node.text);
    return true;
  });
}

FoundInputs hash_inputs(const std::vector<std::string>& paths) {
  FoundInputs found;
  const auto add = [&](const fs::path& file) {
    if (fs::is_regular_file(file)) found.try_emplace(remembered_sha256(file), fs::canonical(file));
  };
  for (const std::string& path : paths) {
    if (!fs::exists(path)) throw InputError("--input: there is no file or folder " + path);
    add(path);
    if (fs::is_directory(path)) std::ranges::for_each(fs::recursive_directory_iterator(path), add);
  }
  return found;
}

// Why it is not run. Empty if it can be.
std::vector<std::string> obstacles_to(const RunRecord& record, const FoundInputs& found,
                                      bool is_trusted) {
  std::vector<std::string> obstacles;
  for (const std::string& need :
       is_trusted ? std::vector<std::string>() : needs_for_trust(record.spec))
    obstacles.push_back("not run without --trust: " + need);
  std::vector<InputFile> inputs = inputs_of(record);
  if (const auto& kernel = record.spec.kernel_definition; kernel && kernel->candidate) {
    const std::vector<CandidateLibrary>& builds = kernel->candidate->libraries;
    if (std::ranges::none_of(
            builds, [&](const CandidateLibrary& it) { return found.contains(it.sha256); })) {
      for (const CandidateLibrary& build : builds) inputs.push_back({build.name, build.sha256});
    }
  }
  for (const InputFile& file : inputs) {
    if (!found.contains(file.sha256))
      obstacles.push_back(fmt::format("needs {}, whose SHA-256 is {}; give it with --input",
                                      file.name, file.sha256));
  }
  return obstacles;
}

}  // namespace

int reproduce(const Arguments& arguments) {
  const fs::path output = output_folder(arguments.output, "results/reproduced");
  const fs::path marker = ResultsFolder(output).own("reproduction");
  if (fs::exists(output) && !fs::is_empty(output) && !fs::exists(marker))
    throw InputError(output.string() + " holds something else; name a new folder with --output");
  const std::vector<RunRecord> all = read_originals(arguments);
  Device device = chosen_device(arguments);
  const FoundInputs found = hash_inputs(arguments.inputs);
  std::vector<const RunRecord*> originals;
  std::set<std::string> messages;
  std::set<std::string> devices;
  for (const RunRecord& record : all) {
    const std::vector<std::string> obstacles = obstacles_to(record, found, arguments.trust);
    messages.insert(obstacles.begin(), obstacles.end());
    devices.insert(record.spec.device);
    if (!obstacles.empty()) continue;
    originals.push_back(&record);
    for (const std::string& need : needs_for_trust(record.spec))
      messages.insert("trusted: " + need);
  }
  for (const std::string& message : messages) say(message);
  take_variables(arguments, devices, device);
  if (originals.empty()) throw std::runtime_error("nothing can be run");

  {
    const Store checked{ResultsFolder(output)};  // for links
    write_whole(marker, "");
  }
  const TemporaryFolder work(fs::absolute(output / ".inputs"));
  const Reproduction reproduction =
      plan_reproduction(originals, device, found, work.path(), output);
  catch_signals();
  const CampaignResult result = run_campaign(reproduction.plan, {.fresh = true});
  cap_memory();
  std::vector<const RunRecord*> again;
  for (const std::size_t run : reproduction.runs) again.push_back(&result.records.at(run).value());
  const Table table = reproduction_table(originals, again);
  print(table, arguments.format);
  const auto count = [&](const char* name, const char* value) {
    return std::ranges::count_if(table.rows,
                                 [&](const Row& row) { return row.fields.is(name, value); });
  };
  const auto [matches, differences] = std::pair(count("bits", "match"), count("bits", "differ"));
  const std::size_t distinct = std::set(again.begin(), again.end()).size();
  say(fmt::format(
      "{} of {} measured again{}{}; the records are in {}", count("status", "ok"),
      counted(all.size(), "run"),
      distinct == again.size() ? ""
                               : fmt::format(", as {} on one device", counted(distinct, "run")),
      matches + differences == 0
          ? ""
          : fmt::format("; the bits match in {} and differ in {}", matches, differences),
      output.string()));
  // Only our own kernels promise the same bits everywhere.
  const bool breaks_promise = std::ranges::any_of(originals, [&](const RunRecord* const& it) {
    return it->spec.workload == "gemm" && !kernel_of(it->spec).vendor &&
           table.rows[static_cast<std::size_t>(&it - originals.data())].fields.is("bits", "differ");
  });
  return count("status", "ok") == std::ssize(all) && !breaks_promise ? kDone : kFailed;
}

}  // namespace labbench::cli
