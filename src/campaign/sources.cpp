#include "src/campaign/sources.h"

#include <fmt/format.h>

#include <map>

#include "agent/protocol/file_hashes.h"
#include "agent/protocol/json.h"
#include "src/campaign/results_folder.h"
#include "src/system/files.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

struct Source {
  std::string path;
  std::string sha256;
  std::uint64_t bytes = 0;
  std::int64_t written = 0;  // while this and the size stay, the file is not read

  void members(auto&& visit) {
    visit("path", path);
    visit("sha256", sha256);
    visit("bytes", bytes);
    visit("written", written);
  }
};

// Paths are relative to the campaign's folder, so that both can move together.
struct Sources {
  std::string sweep_file;
  std::vector<Source> inputs;

  void members(auto&& visit) {
    visit("sweep_file", sweep_file);
    visit("inputs", inputs);
  }
};

Source as_it_is_now(const fs::path& file) {
  std::error_code gone;
  return {.bytes = fs::file_size(file, gone),
          .written = fs::last_write_time(file, gone).time_since_epoch().count()};
}

std::map<fs::path, std::string> hashes_of_inputs(const Plan& plan) {
  std::map<fs::path, std::string> hashes;
  for (const auto& [name, build] : plan.shelf.current()) hashes[build.path] = build.sha256;
  for (const PlannedRun& run : plan.runs) {
    const RunSpec& spec = run.spec;
    const auto add = [&](const fs::path& folder, const std::vector<InputFile>& files) {
      for (const InputFile& file : files) hashes[folder / file.name] = file.sha256;
    };
    if (const auto& weights = spec.weights_file)
      hashes[plan.host_files.at(weights->sha256)] = weights->sha256;
    if (spec.command) add(plan.file.parent_path(), spec.command->files);
    if (spec.model && !spec.model->files.empty())
      add(plan.host_files.at(inputs_folder(spec.model->files)), spec.model->files);
  }
  return hashes;
}

Sources read_sources(const fs::path& campaign) {
  const fs::path file = ResultsFolder(campaign).own("sources");
  const auto text = read_if_there(file);
  try {
    return text ? json::parse<Sources>(*text) : Sources();
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot read {}: {}; remove it", file.string(), error.what()));
  }
}

}  // namespace

std::string print_sources(const Plan& plan) {
  // A link keeps its own name, as a build may point it at another file.
  const auto from_output = [&](const fs::path& file) {
    return fs::relative(fs::absolute(file).parent_path(), plan.output) / file.filename();
  };
  Sources sources{from_output(plan.file)};
  for (const auto& [file, sha256] : hashes_of_inputs(plan)) {
    Source& source = sources.inputs.emplace_back(as_it_is_now(file));
    source.path = from_output(file);
    source.sha256 = sha256;
  }
  return json::print(sources);
}

std::vector<std::string> changed_inputs(const fs::path& campaign) {
  std::vector<std::string> messages;
  for (const Source& then : read_sources(campaign).inputs) {
    const fs::path file = campaign / then.path;
    if (std::error_code gone; !fs::is_regular_file(file, gone)) continue;
    const Source now = as_it_is_now(file);
    if (now.bytes == then.bytes &&
        (now.written == then.written || remembered_sha256(file) == then.sha256))
      continue;
    messages.push_back(fmt::format("{} has changed since {} was measured; run its sweep again",
                                   fs::proximate(file).string(), campaign.string()));
  }
  return messages;
}

std::optional<fs::path> sweep_file_of(const fs::path& campaign) {
  const fs::path file = campaign / read_sources(campaign).sweep_file;
  std::error_code gone;
  return fs::is_regular_file(file, gone) ? std::optional(file) : std::nullopt;
}

}  // namespace labbench
