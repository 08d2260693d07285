#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/end_to_end/workspace.h"

namespace labbench::test {

// A workspace with real devices: sshd, an emulated Arm host, and the tests' own Kubernetes cluster.
// They need root. Without it the test is skipped, or in CI it fails.
class Bench : public Workspace {
 protected:
  void SetUp() override;
  void TearDown() override;

  // On a free port, or on the one that it had. Returns the device's `ssh: {...}`.
  std::string start_sshd(const std::string& mode = "native");
  void kill_sshd();
  // `ssh: {...}` and a workdir in the workspace. `more` goes inside the braces.
  [[nodiscard]] std::string ssh_device(const std::string& more = "") const;

  // `kubernetes: {...}` in a namespace of this test's own.
  std::string pod_device(const std::string& more = "image: localhost/busybox:test");
  // The start of a shell command in which kubectl means that namespace.
  [[nodiscard]] std::string with_cluster() const;

  void write_campaign(const std::string& devices, const std::string& sweeps) const;

  int port = 0;
  pid_t sshd = 0;
  std::vector<pid_t> other_servers;
  bool uses_cluster = false;
};

// Those below `ancestor` whose command line holds `text`.
std::vector<pid_t> descendants_with(pid_t ancestor, const std::string& text);
bool has_ended(pid_t pid);
int free_port();

}  // namespace labbench::test
