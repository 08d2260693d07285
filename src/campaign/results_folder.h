#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "analysis/record.h"
#include "src/sweep/plan.h"

namespace labbench {

// A run of the campaign's current plan. Its baselines and labels can change without its id, so
// they count for more than those in its record.
struct IndexedRun {
  std::string id;
  std::string device;
  std::vector<std::string> baselines;
  Fields labels;
  // For naming a run that has no record.
  std::string workload;
  Fields parameters;
  std::int64_t repeat = 1;

  void members(auto&& visit) {
    visit("id", id);
    visit("device", device);
    visit("baselines", baselines);
    visit("labels", labels);
    visit("workload", workload);
    visit("parameters", parameters);
    visit("repeat", repeat);
  }
};

// An index has one for each run.
std::string index_line(const RunSpec& spec, std::vector<std::string> baselines);
// A bundle's is in plain sight, as copying and uploading often lose hidden files.
inline constexpr const char* kBundledIndex = "plan.jsonl";

// Throws, naming the file that the text is from.
RunRecord record_in(const std::filesystem::path& file, std::string_view text);

// Where things are in a campaign's output, and how to read them. Reading takes no lock and changes
// nothing.
//
//   <device>/<id>.json            the records
//   .labbench/plan                the index of the current plan
//   .labbench/sweep.yaml          the sweep file of that, without its secrets
//   .labbench/sources             where that file and its inputs were
//   .labbench/libraries/          the Shelf
//   .labbench/lock                held by the one writer
//   .labbench/unfinished          a single file being written
//   .labbench/staging/            a heat being written, which counts for nothing yet
//   .labbench/landing/<device>/   a whole heat, which counts, on its way to <device>/
//   .labbench/replaced/<device>/  earlier records
class ResultsFolder {
 public:
  explicit ResultsFolder(std::filesystem::path root) : root_(std::move(root)) {}

  [[nodiscard]] const std::filesystem::path& root() const { return root_; }
  [[nodiscard]] std::filesystem::path own(std::string_view name) const {
    return root_ / ".labbench" / name;
  }

  // Empty if there is no such record. Throws, naming the file, if it cannot be read.
  [[nodiscard]] std::optional<RunRecord> read(const std::string& device,
                                              const std::string& id) const;

  // The current plan. If there is none, as in a folder of copied records, then all_runs().
  [[nodiscard]] std::vector<IndexedRun> planned_runs(bool& from_plan) const;
  // One for each record file, planned or not. `device` is its folder's name.
  [[nodiscard]] std::vector<IndexedRun> all_runs() const;

  [[nodiscard]] bool has_writer() const;

  // The name of a file in landing/ says what becomes of the record that it takes the place of.
  static constexpr std::string_view kOverwrites = ".overwrites";
  static constexpr std::string_view kReplaces = ".replaces";

 private:
  std::filesystem::path root_;
};

}  // namespace labbench
