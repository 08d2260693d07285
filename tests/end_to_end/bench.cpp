#include "tests/end_to_end/bench.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <sstream>

#include "agent/protocol/descriptor.h"

namespace labbench::test {
namespace {

std::string namespace_for(const Scratch& folder) {
  return "test-" + std::to_string(std::hash<std::string>()(folder.path()));
}

// The state and the parent, from /proc/PID/stat.
std::pair<char, pid_t> stat_of(pid_t pid) {
  const std::string stat = read_file("/proc/" + std::to_string(pid) + "/stat");
  std::pair<char, pid_t> result{'Z', 0};
  std::istringstream(stat.substr(stat.rfind(')') + 1)) >> result.first >> result.second;
  return result;
}

}  // namespace

int free_port() {
  const Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

bool has_ended(pid_t pid) { return stat_of(pid).first == 'Z'; }

std::vector<pid_t> descendants_with(pid_t ancestor, const std::string& text) {
  std::vector<pid_t> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    pid_t above = pid;
    while (above > 1 && (above == pid || above != ancestor)) above = stat_of(above).second;
    if (above == ancestor && read_file(entry.path() / "cmdline").find(text) != std::string::npos)
      found.push_back(pid);
  }
  return found;
}

void Bench::SetUp() {
  const std::string suite = testing::UnitTest::GetInstance()->current_test_suite()->name();
  if (LABBENCH_SANITIZED && suite.starts_with("Cluster"))
    GTEST_SKIP() << "a sanitized build has no static agents";
  const bool lacks_cluster =
      suite.starts_with("Cluster") && !std::filesystem::exists(LABBENCH_CLUSTER "/env");
  if (geteuid() == 0 && !lacks_cluster) return;
  const char* const why =
      "sshd needs root; Kubernetes needs root, micromamba, and ctest to start it";
  ASSERT_EQ(std::getenv("CI"), nullptr) << why;
  GTEST_SKIP() << why;
}

void Bench::TearDown() {
  kill_sshd();
  for (const pid_t server : other_servers) {
    kill(server, SIGKILL);
    wait_for(server);
  }
  if (uses_cluster)
    sh(with_cluster() + "kubectl delete namespace --wait=false " + namespace_for(folder));
}

std::string Bench::start_sshd(const std::string& mode) {
  const bool is_native = mode == "native";
  if (is_native && port == 0) port = free_port();
  const std::string its_port = std::to_string(is_native ? port : free_port());
  const pid_t pid = start("exec '" LABBENCH_SOURCE "/tests/testbed/ssh-host.sh' " + mode + " " +
                          mode + " " + its_port);
  (is_native ? sshd : other_servers.emplace_back()) = pid;
  const auto log = [&] { return read_file(folder.path() / (std::to_string(pid) + ".err")); };
  EXPECT_TRUE(eventually([&] { return contains(log(), "Server listening"); })) << log();
  return "ssh: {host: 127.0.0.1, port: " + its_port +
         ", user: root, config: /dev/null, identity_file: " + mode +
         "/user_key, known_hosts: " + mode + "/known_hosts}";
}

void Bench::kill_sshd() {
  if (sshd == 0) return;
  const std::vector<pid_t> inside = descendants_with(sshd, "sshd");
  kill(sshd, SIGKILL);
  wait_for(std::exchange(sshd, 0));
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(inside, has_ended); }));
}

std::string Bench::ssh_device(const std::string& more) const {
  return "workdir: " + folder.path().string() +
         "/remote, ssh: {host: 'root@127.0.0.1:" + std::to_string(port) +
         "', config: /dev/null, known_hosts: native/known_hosts, " +
         (more.empty() ? "identity_file: native/user_key" : more) + "}";
}

std::string Bench::with_cluster() const {
  return ". '" LABBENCH_CLUSTER "/env' || exit; kubectl() { command kubectl -n " +
         namespace_for(folder) + " \"$@\"; }; ";
}

std::string Bench::pod_device(const std::string& more) {
  if (!std::exchange(uses_cluster, true)) {
    output_of(with_cluster() + "kubectl create namespace " + namespace_for(folder));
    EXPECT_TRUE(eventually(
        [&] { return sh(with_cluster() + "kubectl get serviceaccount default").status == 0; }));
  }
  return "kubernetes: {kubeconfig: " LABBENCH_CLUSTER "/kubeconfig, namespace: " +
         namespace_for(folder) + ", " + more + "}";
}

void Bench::write_campaign(const std::string& devices, const std::string& sweeps) const {
  folder.write("labbench.yaml", "output: out\nroofs: off\ndefaults: {rounds: 1}\ndevices: {" +
                                    devices + "}\nsweeps: [" + sweeps + "]\n");
}

}  // namespace labbench::test
