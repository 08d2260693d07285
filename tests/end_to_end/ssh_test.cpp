#include <algorithm>
#include <csignal>

#include "tests/end_to_end/bench.h"

namespace labbench::test {
namespace {

const std::string kTrue = "{workload: command, argv: ['true']}";

class Ssh : public Bench {
 protected:
  void SetUp() override {
    Bench::SetUp();
    if (!IsSkipped() && !HasFailure()) start_sshd();
  }

  std::string refusal(const std::string& device) {
    write_campaign("a: {" + device + "}", kTrue);
    const Finished doctor = sh("labbench doctor");
    EXPECT_EQ(doctor.status, 1);
    return doctor.out;
  }

  // A home whose ~/.ssh/config has the hosts "near", and "far" behind it.
  void make_home(const std::string& identity) {
    folder.write("home/.ssh/config",
                 "Host far\n  ProxyJump near\nHost farther\n  ProxyJump near,near\nHost *\n  "
                 "HostName 127.0.0.1\n  User root\n  Port " +
                     std::to_string(port) + "\n  UserKnownHostsFile " + folder.path().string() +
                     "/native/known_hosts\n" + identity);
  }

  [[nodiscard]] std::string workdir() const {
    return "workdir: " + folder.path().string() + "/remote";
  }
};

TEST_F(Ssh, UsesTheConfigurationAndJumpsThroughHosts) {
  make_home("  IdentityFile " + folder.path().string() + "/native/user_key\n");
  write_campaign("a: {ssh: near, " + workdir() + "}, b: {ssh: far, " + workdir() +
                     "}, c: {ssh: farther, " + workdir() + "}",
                 kTrue);
  output_of("HOME=$PWD/home labbench run");
  // One log-in for each hop.
  EXPECT_EQ(output_of("grep -c 'Accepted publickey' " + std::to_string(sshd) + ".err"), "6\n");
}

TEST_F(Ssh, AJumpHostsKeyIsCheckedToo) {
  const std::string device = ssh_device(
      "identity_file: native/user_key, jump: 'root@localhost:" + std::to_string(port) + "'");
  EXPECT_TRUE(contains(refusal(device), "Host key verification failed"));
  output_of("sed -i 'p; s/127.0.0.1/localhost/' native/known_hosts && labbench doctor");
}

TEST_F(Ssh, TakesAKeyWithAPassphraseFromTheAgentAndNeverPrompts) {
  output_of("cp native/user_key locked && ssh-keygen -qp -N secret -f locked");
  make_home("  IdentityFile " + folder.path().string() + "/locked\n");
  write_campaign("a: {ssh: near, " + workdir() + "}", kTrue);
  EXPECT_TRUE(contains(sh("HOME=$PWD/home labbench run").err, "ssh-add"));
  output_of("ssh-agent sh -c 'ssh-add native/user_key && HOME=$PWD/home labbench run'");
}

TEST_F(Ssh, RefusesAnUnknownChangedOrRevokedHostKeyAndItsAdviceWorks) {
  output_of("cp native/known_hosts right && : >native/known_hosts");
  EXPECT_TRUE(contains(refusal(ssh_device()), "is unknown"));
  const std::string follow_advice =
      R"(labbench doctor | grep -o '`[^`]*`' | tr -d '`' | sh && labbench doctor)";
  output_of(follow_advice);

  output_of("echo \"$(cut -d' ' -f1 right) $(cat native/user_key.pub)\" >native/known_hosts");
  EXPECT_TRUE(contains(refusal(ssh_device()), "has changed"));
  output_of(follow_advice);

  output_of("echo \"@revoked * $(cat native/host_key.pub)\" >>native/known_hosts");
  EXPECT_TRUE(contains(refusal(ssh_device()), "is revoked"));
}

TEST_F(Ssh, NoSecretReachesARecordOrALog) {
  write_campaign("a: {env: {TOKEN: hunter2}, " + ssh_device() + "}", kTrue);
  output_of(
      "labbench run >log 2>&1 && ! grep -r -e hunter2 -e \"$(sed -n 3p native/user_key)\" log out");
  write_campaign("a: {ssh: 'me:hunter2@127.0.0.1'}", kTrue);
  EXPECT_FALSE(contains(sh("labbench plan").err, "hunter2"));
}

TEST_F(Ssh, AProgramsExitStatusAndLastWordsComeBack) {
  write_campaign("a: {" + ssh_device() + "}",
                 "{workload: command, argv: [sh, -c, 'seq 99999; echo no licence >&2; exit 7']}");
  EXPECT_EQ(sh("labbench run").status, 1);
  EXPECT_EQ(exported()["command"].text("status"), "failed");
  EXPECT_TRUE(contains(exported()["command"].text("detail"), "status 7: no licence"));
}

TEST_F(Ssh, AnAbsentDeviceFailsSoonAndASilentOneHoldsUpNoOther) {
  const std::string absent = std::to_string(free_port());
  write_campaign("good: {" + ssh_device() +
                     "}, silent: {command: [sh, -c, 'sleep 600', x], connect_timeout: 1h}, "
                     "absent: {ssh: {host: '127.0.0.1:" +
                     absent + "', config: /dev/null}}",
                 kTrue);
  const pid_t host = start("exec labbench run");
  EXPECT_TRUE(eventually([&] { return sh("ls out/good/*.json out/absent/*.json").status == 0; }));
  kill(host, SIGINT);
  EXPECT_EQ(wait_for(host).status, 130);
  EXPECT_EQ(rows_of("labbench export out --where status=ok").at(0).text("device"), "good");
  EXPECT_EQ(rows_of("labbench export out --where reason=transport").at(0).text("device"), "absent");
}

TEST_F(Ssh, ALostDeviceIsAwaitedForReconnectForAndNoLonger) {
  const std::string sweep =
      "{workload: command, argv: [sleep, 0.2], with: {n: [1, 2, 3, 4, 5, 6]}}";
  for (const bool comes_back : {true, false}) {
    write_campaign(
        "a: {reconnect_for: " + std::string(comes_back ? "60s, " : "1s, ") + ssh_device() + "}",
        sweep);
    const pid_t host = start("rm -rf out; exec labbench run");
    const auto log = [&] { return read_file(folder.path() / (std::to_string(host) + ".err")); };
    ASSERT_TRUE(eventually([&] { return contains(log(), "[1/6]"); }));
    kill_sshd();
    if (comes_back) {
      ASSERT_TRUE(eventually([&] { return contains(log(), "probing it"); }));
      start_sshd();
    }
    EXPECT_EQ(wait_for(host).status, comes_back ? 0 : 1);
    EXPECT_TRUE(contains(log(), comes_back ? "connected again" : "still away after"));
    EXPECT_EQ(rows_of("labbench export out").size(), 6);
  }
}

TEST_F(Ssh, HeartbeatsCarryALongQuietCallAndFindAStalledLink) {
  write_campaign("a: {dead_after: 2s, " + ssh_device() + "}",
                 "{workload: command, argv: [sleep, 3]}");
  const pid_t host = start("exec labbench run");
  ASSERT_TRUE(eventually([&] { return !descendants_with(sshd, "worker").empty(); }));
  const std::vector<pid_t> sessions = descendants_with(sshd, "sshd: root");
  for (const pid_t session : sessions) kill(session, SIGSTOP);
  const auto log = [&] { return read_file(folder.path() / (std::to_string(host) + ".err")); };
  EXPECT_TRUE(eventually([&] { return contains(log(), "silent for 2 s"); }));
  for (const pid_t session : sessions) kill(session, SIGCONT);
  EXPECT_EQ(wait_for(host).status, 0) << log();
}

TEST_F(Ssh, NothingOutlivesAHostThatFallsSilentAndItsHeatIsMeasuredAgain) {
  write_campaign(
      "a: {" + ssh_device() + "}",
      "{workload: command, argv: [sh, -c, 'test -e once || { touch once; sleep 500 & wait; }']}");
  const pid_t host = start("exec labbench run");
  ASSERT_TRUE(eventually([&] { return descendants_with(sshd, "500").size() == 2; }));
  std::vector<pid_t> all = descendants_with(sshd, "500");
  std::ranges::copy(descendants_with(sshd, "labbench-agent"), std::back_inserter(all));
  kill(host, SIGSTOP);
  EXPECT_TRUE(eventually([&] { return std::ranges::all_of(all, has_ended); }, 30));
  kill(host, SIGCONT);
  const Finished finished = wait_for(host);
  EXPECT_TRUE(contains(finished.err, "measured again"));
  ASSERT_EQ(finished.status, 0) << finished.err;
  EXPECT_EQ(rows_of("labbench export out --where status=ok").size(), 1);
}

}  // namespace
}  // namespace labbench::test
