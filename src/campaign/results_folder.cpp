#include "src/campaign/results_folder.h"

#include <fcntl.h>

#include <algorithm>
#include <set>
#include <system_error>

#include "agent/protocol/descriptor.h"
#include "agent/protocol/json.h"
#include "agent/protocol/text.h"
#include "src/sweep/names.h"
#include "src/system/files.h"
#include "src/system/memory.h"

namespace labbench {
namespace fs = std::filesystem;

std::string index_line(const RunSpec& spec, std::vector<std::string> baselines) {
  return json::print(IndexedRun{spec.id, spec.device, std::move(baselines), spec.labels,
                                spec.workload, spec.parameters, spec.repeat}) +
         '\n';
}

RunRecord record_in(const fs::path& file, std::string_view text) {
  const std::string trouble = "cannot read " + file.string();
  constexpr std::size_t kHarmlessBytes = 256 << 10;
  if (text.size() > kHarmlessBytes) require_room(json::size_of(text).bytes, trouble);
  try {
    return parse_record(text);
  } catch (const RecordTooNew& error) {
    throw RecordTooNew(trouble + ": " + error.what());
  } catch (const std::bad_alloc&) {
    throw std::system_error(std::make_error_code(std::errc::not_enough_memory), trouble);
  } catch (const std::exception& error) {
    throw std::runtime_error(trouble + ": " + error.what());
  }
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
    RunRecord record = record_in(file, *text);
    if (record.spec.id == id) return record;
    throw std::runtime_error("cannot read " + file.string() + ": it is the record of run " +
                             in_quotes(record.spec.id));
  }
  return std::nullopt;
}

std::vector<IndexedRun> ResultsFolder::planned_runs(bool& from_plan) const {
  if (!fs::is_directory(root_)) {
    throw InputError(root_.string() + " is not a folder; name a campaign's output folder");
  }
  const fs::path file = fs::exists(own("plan")) ? own("plan") : root_ / kBundledIndex;
  const auto text = read_if_there(file);
  from_plan = text.has_value();
  if (!text) return all_runs();
  require_room(json::size_of(*text).bytes / 4, "cannot read " + file.string());
  std::vector<IndexedRun> index;
  std::set<std::string> ids;
  try {
    for (const std::string_view line : split(*text, '\n')) {
      if (trimmed(line).empty()) continue;
      auto run = json::parse<IndexedRun>(line);
      if (!ids.insert(run.id).second) throw std::runtime_error("this run is listed twice");
      if (std::set(run.baselines.begin(), run.baselines.end()).size() < run.baselines.size())
        throw std::runtime_error("a baseline is listed twice");
      index.push_back(std::move(run));
    }
  } catch (const std::exception& error) {
    throw InputError(file.string() + ":" + std::to_string(index.size() + 1) + ": " + error.what() +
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
      const std::string id = file.path().stem();
      if (file.path().extension() == ".json" && !id.starts_with('.')) index.push_back({id, name});
    }
  }
  std::ranges::sort(index, {}, [](const IndexedRun& run) { return std::tie(run.device, run.id); });
  return index;
}

bool ResultsFolder::has_writer() const {
  const Descriptor file(open(own("lock").c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  struct flock lock {
    .l_type = F_WRLCK
  };
  return fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

}  // namespace labbench
