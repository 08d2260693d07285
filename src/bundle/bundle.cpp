#include "src/bundle/bundle.h"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "analysis/formats/formats.h"
#include "src/bundle/anonymiser.h"
#include "src/bundle/sums.h"
#include "src/bundle/verification.h"
#include "src/campaign/results_folder.h"
#include "src/campaign/sources.h"
#include "src/campaign/stored_campaign.h"
#include "src/sweep/names.h"
#include "src/sweep/stored_sweep.h"
#include "src/system/files.h"
#include "src/system/say.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kReadMe = R"(Benchmark results, bundled by labbench {}.

<device>/<id>.json   one record for each run, with its raw data
plan.jsonl           the runs that were planned, in order
sweep.yaml           what was asked for, unless the records were imported
environments.json    the machines, compilers and agents

sha256sum -c SHA256SUMS     checks the files
labbench verify .           also checks that every metric follows from its raw data
labbench report .           prints the tables
labbench report sweep.yaml  writes the paper's tables, figures and macros, if it has a `report:`
labbench reproduce .        measures it all again
{})";

void write_new(const fs::path& file, std::string_view text) {
  fs::create_directories(file.parent_path());
  if (!(std::ofstream(file, std::ios::binary) << text << std::flush))
    throw std::runtime_error("cannot write " + file.string());
}

// As it was last run, but with today's `report:`, which is usually written after that.
std::optional<yaml::Node> sweep_of(const fs::path& campaign) {
  const fs::path stored =
      is_bundle(campaign) ? campaign / kBundledSweep : ResultsFolder(campaign).own(kBundledSweep);
  const auto text = read_if_there(stored);
  if (!text) return std::nullopt;
  yaml::Node sweep = *yaml::parse(*text, stored);
  const auto file = sweep_file_of(campaign);
  if (!file) return sweep;
  const yaml::NodePointer today = yaml::load(*file);
  if (!measure_the_same(*today, sweep)) {
    say(fs::proximate(*file).string() +
        " has changed since it was last run, and is bundled as it was then");
    return sweep;
  }
  const auto is_report = [](const yaml::Member& member) { return member.key->text == "report"; };
  std::erase_if(sweep.members, is_report);
  std::ranges::copy_if(today->members, std::back_inserter(sweep.members), is_report);
  return sweep;
}

}  // namespace

Bundled make_bundle(const fs::path& campaign, const fs::path& folder, bool keep_names) {
  if (fs::exists(folder) && !fs::is_empty(folder))
    throw InputError(folder.string() + " exists already; name a new folder");
  StoredCampaign stored = load_campaign(campaign);
  if (!stored.unreadable.empty()) throw std::runtime_error(stored.unreadable.front());
  const std::optional<yaml::Node> sweep = sweep_of(campaign);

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
    const RunRecord& record = *entry.record;
    index +=
        index_line(entry.is_missing && !keep_names ? anonymiser.clean(record).spec : record.spec,
                   record.baselines);
  }
  write_new(draft / kBundledIndex, index);
  if (sweep)
    write_new(draft / kBundledSweep, yaml::print(keep_names ? *sweep : anonymiser.clean(*sweep)));
  write_new(draft / "environments.json", to_json(devices_table(stored.entries())));
  write_new(draft / "README.txt",
            fmt::format(kReadMe, LABBENCH_VERSION,
                        keep_names ? ""
                                   : "\nNames of hosts and users, addresses and home paths are "
                                     "replaced. Run ids are the original ones.\n"));
  write_new(draft / kSums, print_sums(draft));
  // Or git may change the line ends. It is not listed, as hidden files are easily lost.
  write_new(draft / ".gitattributes", "* -text\n");
  fs::rename(draft, place.parent_path());
  return {stored.records.size(), stored.missing.size()};
}

}  // namespace labbench
