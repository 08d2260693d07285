#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "analysis/record.h"
#include "tests/support/scratch.h"

namespace labbench::test {

struct Finished {
  int status;  // 128 and the signal, if it was killed
  std::string out;
  std::string err;
};

// A folder in which to use the real labbench as a user would.
class Workspace : public testing::Test {
 protected:
  // Writes labbench.yaml with one small gemm sweep, whose output is the folder "out".
  void write_sweep(const std::string& settings, const std::string& top_level = "roofs: off") const;

  // Run by sh in the workspace, with labbench on the PATH. Begin with `exec` to signal it.
  pid_t start(const std::string& command) const;
  Finished wait_for(pid_t pid) const;
  Finished sh(const std::string& command) const { return wait_for(start(command)); }
  // Fails the test unless the command succeeds.
  std::string output_of(const std::string& command) const;

  // The rows that a command prints with --format json, less their nulls; lists become text.
  [[nodiscard]] std::vector<Fields> rows_of(const std::string& command) const;
  // Of `labbench export out`, by kernel.
  [[nodiscard]] std::map<std::string, Fields> exported() const;

  // The text of each file in out/local, by id.
  [[nodiscard]] std::map<std::string, std::string> record_files() const;
  [[nodiscard]] RunRecord record_of(const Fields& row) const;

  Scratch folder;
};

// The default is long, as other tests can hold the machine's lock meanwhile.
bool eventually(const std::function<bool()>& condition, double timeout_s = 150);

}  // namespace labbench::test
