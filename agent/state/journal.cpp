#include "agent/state/journal.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "agent/protocol/failure.h"
#include "agent/system/files.h"

namespace labbench::agent {
namespace {

namespace fs = std::filesystem;

// The boot's id, and then a line "FILE<tab>VALUE" for each setting.
fs::path journal_file(const fs::path& root) {
  return root / "var/tmp" / ("labbench-settings-" + std::to_string(geteuid()));
}

std::string boot_line() { return "boot " + read_text("/proc/sys/kernel/random/boot_id"); }

// Twice over, as a lower bound cannot pass the upper one until that has moved.
bool write_settings(const std::vector<FileValue>& values) {
  bool all_written = true;
  for (int pass = 0; pass < 2; ++pass) {
    all_written = true;
    for (const auto& [file, value] : values) {
      const Descriptor setting(open(file.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC));
      all_written = write_all(setting.get(), value + "\n") && all_written;
    }
  }
  return all_written;
}

}  // namespace

Journal::Journal(const JournalPlace& place)
    : root_(place.root),
      lifeline_(make_socket_pair()),
      guardian_({place.agent_program, "guard", root_},
                {lifeline_.second.get(), place.machine_lock}) {
  lifeline_.second = Descriptor();
  char ready = 0;
  if (read(lifeline_.first.get(), &ready, 1) != 1)
    throw RunFailure(Reason::error, "cannot start the process that restores the settings");
}

Journal::~Journal() { restore_settings(root_); }

void Journal::change(const std::vector<FileValue>& values) {
  restore_settings(root_);
  if (values.empty()) return;
  std::string text = boot_line() + "\n";
  for (const auto& [file, value] : values) text += file.string() + "\t" + read_text(file) + "\n";
  const fs::path path = journal_file(root_);
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  const Descriptor journal(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (journal.get() < 0 || !write_all(journal.get(), text)) {
    throw RunFailure(Reason::unsupported,
                     "cannot write " + path.string() +
                         ", so the settings could not be restored, and are left alone");
  }
  write_settings(values);
}

bool has_journal(const fs::path& root) {
  // Anyone can write to its folder, and it says which files to write to.
  struct stat status {};
  return lstat(journal_file(root).c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         status.st_uid == geteuid() && status.st_nlink == 1;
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
  if (write_settings(values)) unlink(journal_file(root).c_str());
}

void guard_settings(const fs::path& root) {
  prctl(PR_SET_PDEATHSIG, 0);
  for (const int signal : {SIGHUP, SIGINT, SIGTERM, SIGPIPE}) std::signal(signal, SIG_IGN);
  write_all(ChildProcess::kFirstInherited, "!");
  for (char unused = 0; read(ChildProcess::kFirstInherited, &unused, 1) > 0;) {
  }
  restore_settings(root);
}

}  // namespace labbench::agent
