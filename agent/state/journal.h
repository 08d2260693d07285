#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "agent/system/guardian.h"

namespace labbench::agent {

struct FileValue {
  std::filesystem::path file;
  std::string value;
};

struct JournalPlace {
  std::filesystem::path root;
  std::string agent_program;
  int machine_lock = -1;
};

// Changes settings of the machine, having first written down what they were. They are put back by
// this object; if the agent is killed, by a guardian process, which keeps the machine's lock until
// it is done; and if that is killed too, by the next agent.
class Journal {
 public:
  explicit Journal(const JournalPlace& place);
  ~Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // Undoes the last change first. The caller checks that it took.
  void change(const std::vector<FileValue>& values);

 private:
  std::filesystem::path root_;
  Guardian guardian_;
};

// Whether an agent has settings changed, or has left them so.
bool has_journal(const std::filesystem::path& root);
// Hold the machine's lock for this.
void restore_settings(const std::filesystem::path& root);
// The body of the guardian process.
void guard_settings(const std::filesystem::path& root);

}  // namespace labbench::agent
