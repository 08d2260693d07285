#include "src/campaign/results_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <sstream>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/json.h"
#include "src/sweep/names.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> read_if_there(const fs::path& file) {
  const std::ifstream input(file, std::ios::binary);
  if (!input && errno == ENOENT) return std::nullopt;
  if (!input) throw_errno("cannot read " + file.string());
  std::ostringstream text;
  text << input.rdbuf();
  return std::move(text).str();
}

}  // namespace

std::string print_index(const Plan& plan) {
  std::string text;
  for (const PlannedRun& run : plan.runs) {
    text += json::print(IndexedRun{run.spec.id, run.spec.device, baseline_ids(plan, run),
                                   run.spec.labels, run.spec.workload, run.spec.parameters,
                                   run.spec.repeat});
    text += '\n';
  }
  return text;
}

std::optional<RunRecord> ResultsFolder::read(const std::string& device,
                                             const std::string& id) const {
  const std::string name = folder_name(id);
  const fs::path landing = own("landing") / folder_name(device);
  for (const fs::path& file :
       {landing / (name + std::string(kOverwrites)), landing / (name + std::string(kReplaces)),
        root_ / folder_name(device) / (name + ".json")}) {
    const auto text = read_if_there(file);
    if (!text) continue;
    const std::string trouble = "cannot read " + file.string() + ": ";
    try {
      RunRecord record = parse_record(*text);
      if (record.spec.id != id)
        throw std::runtime_error("it is the record of run " + record.spec.id);
      return record;
    } catch (const RecordTooNew& error) {
      throw RecordTooNew(trouble + error.what());
    } catch (const std::exception& error) {
      throw std::runtime_error(trouble + error.what());
    }
  }
  return std::nullopt;
}

std::vector<IndexedRun> ResultsFolder::planned_runs(bool& from_plan) const {
  if (!fs::is_directory(root_)) {
    throw InputError(root_.string() + " is not a folder; name a campaign's output folder");
  }
  const auto text = read_if_there(own("plan"));
  from_plan = text.has_value();
  if (!text) return all_runs();
  std::vector<IndexedRun> index;
  std::istringstream lines(*text);
  try {
    for (std::string line; std::getline(lines, line);)
      index.push_back(json::parse<IndexedRun>(line));
  } catch (const std::exception& error) {
    throw InputError("cannot read " + own("plan").string() + ": " + error.what() +
                     "; `labbench run` writes it again, and without it every record is reported");
  }
  return index;
}

std::vector<IndexedRun> ResultsFolder::all_runs() const {
  std::vector<IndexedRun> index;
  for (const fs::directory_entry& device : fs::directory_iterator(root_)) {
    const std::string name = device.path().filename();
    if (name.starts_with('.') || !device.is_directory()) continue;
    for (const fs::directory_entry& file :
         fs::directory_iterator(device, fs::directory_options::skip_permission_denied)) {
      if (file.path().extension() == ".json") index.push_back({file.path().stem(), name});
    }
  }
  std::ranges::sort(index, {}, [](const IndexedRun& run) { return std::tie(run.device, run.id); });
  return index;
}

bool ResultsFolder::has_writer() const {
  const Descriptor file(open(own("lock").c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock {
    .l_type = F_WRLCK
  };
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace labbench
