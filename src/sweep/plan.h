#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/protocol/run_spec.h"
#include "src/sweep/device.h"
#include "src/sweep/shelf.h"
#include "src/sweep/sweep.h"

namespace labbench {

inline constexpr int kMostRuns = 250'000;
// Of the text in all of them, such as arguments and labels.
inline constexpr std::size_t kMostPlanBytes = std::size_t{256} << 20;

// Positions are in Plan::runs.
struct PlannedRun {
  RunSpec spec;
  std::vector<std::size_t> baselines;  // several, if sweeps with different ones share the run
  std::optional<std::size_t> roof;
  std::size_t problem = 0;  // the same for heats that differ only in device and repeat
  bool selected = true;     // by --where, and not only brought along
};

// The positions of runs on one device that take turns. They have one stopping rule.
using PlannedHeat = std::vector<std::size_t>;

// A sweep file, expanded. No two runs have the same id, and each is in exactly one heat.
struct Plan {
  std::string name;
  std::filesystem::path file;
  std::filesystem::path output;
  Shelf shelf;
  // Weights by hash, and the folders of models by inputs_folder.
  std::map<std::string, std::filesystem::path> host_files;
  std::vector<Device> devices;
  std::string source;  // the sweep file, without its secrets
  std::vector<PlannedRun> runs;
  std::vector<PlannedHeat> heats;  // in the order to measure them: roofs first, then by repeat
};

// All that decides what is measured, and its hash. They must never change for a released sweep
// file.
std::string identity_text(const RunSpec& spec);
std::string run_id(const RunSpec& spec);

std::vector<std::string> baseline_ids(const Plan& plan, const PlannedRun& run);

std::vector<const RunSpec*> specs_of(const Plan& plan, std::span<const std::size_t> runs);

double count_combinations(const Sweep& sweep);

// Fills in the plan's runs and heats.
void expand(std::span<const Sweep> sweeps, const Definitions& definitions, Plan& plan);

// Adds a run of the roof workload for each device and each choice of kRoofParameters.
void add_roofs(Plan& plan);

}  // namespace labbench
