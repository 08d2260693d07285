#include "agent/state/journal.h"

#include <algorithm>
#include <system_error>

#include "agent/protocol/failure.h"
#include "agent/system/files.h"
#include "agent/system/this_process.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

// The boot's id, and then a line "FILE<tab>VALUE" for each setting.
fs::path journal_file(const fs::path& root) {
  return root / "var/tmp" / ("labbench-settings-" + std::to_string(user_id()));
}

std::string boot_line() { return "boot " + read_text("/proc/sys/kernel/random/boot_id"); }

// Twice over, as a lower bound cannot pass the upper one until that has moved.
bool write_settings(const std::vector<FileValue>& values) {
  bool all_written = true;
  for (int pass = 0; pass < 2; ++pass) {
    all_written = true;
    for (const auto& [file, value] : values) {
      all_written = overwrite_text(file, value + "\n") && all_written;
    }
  }
  return all_written;
}

}  // namespace

Journal::Journal(const JournalPlace& place)
    : root_(place.root), guardian_({place.agent_program, "guard", root_}, place.machine_lock) {}

Journal::~Journal() { restore_settings(root_); }

void Journal::change(const std::vector<FileValue>& values) {
  restore_settings(root_);
  if (values.empty()) return;
  std::string text = boot_line() + "\n";
  for (const auto& [file, value] : values) text += file.string() + "\t" + read_text(file) + "\n";
  const fs::path path = journal_file(root_);
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  if (!create_private_file(path, text)) {
    throw RunFailure(Reason::unsupported,
                     "cannot write " + path.string() +
                         ", so the settings could not be restored, and are left alone");
  }
  write_settings(values);
}

bool has_journal(const fs::path& root) {
  // Anyone can write to its folder, and it says which files to write to.
  return is_own_file(journal_file(root));
}

void restore_settings(const fs::path& root) {
  if (!has_journal(root)) return;
  const std::string text = read_text(journal_file(root));
  std::vector<FileValue> values;
  // A reboot has put them back.
  for (const std::string_view line :
       split(text.starts_with(boot_line()) ? std::string_view(text) : "", '\n')) {
    const auto parts = split(line, '\t');
    if (parts.size() == 2) values.push_back({parts[0], std::string(parts[1])});
  }
  std::erase_if(values, [](const FileValue& it) { return read_text(it.file) == it.value; });
  std::error_code ignored;
  if (write_settings(values)) fs::remove(journal_file(root), ignored);
}

void guard_settings(const fs::path& root) {
  Guardian::await_end_of_parent();
  restore_settings(root);
}

}  // namespace labbench::agent
