#include "src/campaign/store.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>
#include <vector>

#include "src/campaign/sources.h"
#include "src/sweep/names.h"
#include "src/system/files.h"

namespace labbench {
namespace {

namespace fs = std::filesystem;

void write_file(const fs::path& file, std::string_view text, bool syncs) {
  const Descriptor output(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (output.get() < 0 || !write_all(output.get(), text) || (syncs && fsync(output.get()) != 0)) {
    throw_errno("cannot write " + file.string());
  }
}

void sync_folder(const fs::path& folder) {
  const Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  // Some network file systems cannot sync a folder.
  if (opened.get() < 0 || (fsync(opened.get()) != 0 && errno != EINVAL)) {
    throw_errno("cannot write " + folder.string());
  }
}

// A folder from a stranger could lead the writer anywhere.
void require_plain(const fs::directory_entry& entry) {
  if (!entry.is_symlink() && (!entry.exists() || entry.is_directory() || entry.is_regular_file()))
    return;
  throw InputError(entry.path().string() +
                   " is a link or a special file, and labbench writes through neither; remove it");
}

void make_folder(const fs::path& folder) {
  if (fs::create_directories(folder)) sync_folder(folder / "..");
}

// Listed first, because entries are then moved.
std::vector<fs::path> entries_of(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

}  // namespace

Store::Store(ResultsFolder folder) : folder_(std::move(folder)) {
  const fs::path own = folder_.own("").parent_path();
  make_folder(folder_.root());
  require_plain(fs::directory_entry(own));
  make_folder(own);
  lock_ = Descriptor(
      open(folder_.own("lock").c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  struct flock lock {
    .l_type = F_WRLCK
  };
  if (lock_.get() < 0 || fcntl(lock_.get(), F_OFD_SETLK, &lock) != 0) {
    if (lock_.get() < 0 || (errno != EAGAIN && errno != EACCES)) {
      throw_errno("cannot lock " + folder_.own("lock").string());
    }
    throw std::runtime_error("another labbench is writing to " + folder_.root().string() +
                             "; wait for it, or choose another folder with --output");
  }
  std::ranges::for_each(fs::recursive_directory_iterator(own), require_plain);
  make_folder(folder_.own("landing"));
  fs::remove_all(folder_.own("staging"));
  finish_landing();
}

fs::path Store::device_folder(const std::string& name) const {
  fs::path folder = folder_.root() / name;
  require_plain(fs::directory_entry(folder));
  return folder;
}

void Store::replace_durably(const fs::path& file, std::string_view text) {
  write_file(folder_.own("unfinished"), text, true);
  fs::rename(folder_.own("unfinished"), file);
  sync_folder(file.parent_path());
}

void Store::write_plan(const Plan& plan) {
  std::string index;
  for (const PlannedRun& run : plan.runs) index += index_line(run.spec, baseline_ids(plan, run));
  replace_durably(folder_.own("plan"), index);
  replace_durably(folder_.own("sources"), print_sources(plan));
  replace_durably(folder_.own("sweep.yaml"), plan.source);
}

void Store::keep_builds(const Shelf& shelf) {
  for (const auto& [name, build] : shelf.current()) {
    const fs::path kept = shelf.place_of(build.sha256);
    if (!fs::exists(kept) || file_sha256(kept) != build.sha256) {
      const std::string bytes = read_whole(build.path);
      if (sha256(bytes) != build.sha256) {
        throw std::runtime_error(build.path.string() +
                                 " is being written; run again when it is built");
      }
      make_folder(kept.parent_path());
      replace_durably(kept, bytes);
    }
    replace_durably(shelf.history_file(name), shelf.history_with(name, build.sha256));
  }
}

void Store::note_failed_builds(const Shelf& shelf, const RunSpec& spec) {
  if (!spec.kernel_definition || !spec.kernel_definition->candidate) return;
  for (const CandidateLibrary& library : spec.kernel_definition->candidate->libraries)
    replace_durably(shelf.failure_mark(library.sha256), "");
}

void Store::land(std::span<const StoredRecord> records) {
  if (records.empty()) return;
  const RunSpec& first = records.front().record->spec;
  const fs::path device = device_folder(folder_name(first.device));
  const fs::path place = device / (folder_name(first.id) + ".json");
  // One rename commits a single record, with half the syncs.
  if (records.size() == 1 && !(records.front().keep_previous && fs::exists(place))) {
    make_folder(device);
    return replace_durably(place, print_record(*records.front().record));
  }
  const fs::path staging = folder_.own("staging");
  fs::create_directory(staging);
  // For an import, one sync of the whole file system is far quicker.
  const bool syncs_each = records.size() < 500;
  for (const auto& [record, keep_previous] : records) {
    const auto fate = keep_previous ? ResultsFolder::kReplaces : ResultsFolder::kOverwrites;
    write_file(staging / (folder_name(record->spec.id) + std::string(fate)), print_record(*record),
               syncs_each);
  }
  if (!syncs_each && syncfs(lock_.get()) != 0) throw_errno("cannot write " + staging.string());
  sync_folder(staging);
  fs::rename(staging, folder_.own("landing") / device.filename());
  sync_folder(folder_.own("landing"));
  finish_landing();
}

void Store::finish_landing() {
  for (const fs::path& heat : entries_of(folder_.own("landing"))) {
    if (!fs::is_directory(heat)) continue;
    const fs::path device = device_folder(heat.filename());
    make_folder(device);
    for (const fs::path& file : entries_of(heat)) {
      const std::string id = file.stem();
      if (file.extension() == ResultsFolder::kReplaces) move_aside(heat.filename(), id);
      fs::rename(file, device / (id + ".json"));
    }
    sync_folder(device);
    fs::remove(heat);
  }
}

void Store::move_aside(const RunSpec& spec) { move_aside(folder_name(spec.device), spec.id); }

void Store::move_aside(const std::string& device, const std::string& id) {
  const fs::path record = device_folder(device) / (id + ".json");
  if (!fs::exists(record)) return;
  const fs::path attic = folder_.own("replaced") / device;
  make_folder(attic);
  fs::path place;
  for (int number = 1; place.empty() || fs::exists(place); ++number) {
    place = attic / (id + ".json." + std::to_string(number));
  }
  fs::rename(record, place);
  sync_folder(attic);
}

}  // namespace labbench
