// A hundred faults, each at a seeded moment of its own campaign.

#include <csignal>
#include <set>
#include <thread>

#include "kernels/matrix/random.h"
#include "tests/end_to_end/bench.h"

namespace labbench::test {
namespace {

class ClusterFaults : public Bench {
 protected:
  // `strike` gets the host once some of its heats are done. With none, the device itself strikes.
  void survive(int times, const std::function<std::string()>& device,
               const std::function<void(pid_t)>& strike) {
    for (int time = 0; time < times && !HasFailure(); ++time) {
      SCOPED_TRACE(time);
      write_campaign(
          "a: {" + device() + "}",
          "{workload: gemm, shape: 9x9, batch: [1, 2, 3], kernel: [dense, csr], cache: warm}, "
          "{workload: command, argv: [sleep, " +
              pause_s + "], with: {n: [1, 2, 3]}}");
      output_of("rm -rf out struck");
      const pid_t host = start(prefix + "exec labbench run");
      if (strike) {
        const std::string done = "[" + std::to_string(1 + random.below(3)) + "/6]";
        ASSERT_TRUE(eventually([&] {
          return contains(read_file(folder.path() / (std::to_string(host) + ".err")), done);
        }));
        std::this_thread::sleep_for(std::chrono::milliseconds(random.below(40)));
        strike(host);
      }
      const Finished first = wait_for(host);
      struck += static_cast<int>(first.status > 128 || contains(first.err, "connected again") ||
                                 std::filesystem::exists(folder.path() / "struck"));
      EXPECT_TRUE(first.status == 0 || first.status == 128 + SIGKILL) << first.err;
      const std::vector<Fields> earlier = rows_of("labbench export out");
      if (first.status != 0) output_of(prefix + "labbench run");
      expect_exactly_the_plan(earlier);
    }
    // On a busy machine a signal can come after the campaign's end.
    EXPECT_GT(struck, times / 2);
  }

  void survive_relay(const std::string& fault) {
    survive(14,
            [&] {
              return "dead_after: 2s, workdir: remote, command: ['" LABBENCH_BUILD "/bin/relay', " +
                     fault + (random.below(2) == 0 ? ", up, " : ", down, ") +
                     std::to_string(random.below(5000)) + "]";
            },
            {});
    EXPECT_EQ(struck, 14);
  }

  kernels::Random random{1, 0};
  std::string prefix;
  std::string pause_s = "0.05";
  int struck = 0;

 private:
  void expect_exactly_the_plan(const std::vector<Fields>& earlier) {
    std::set<std::string> planned;
    for (const Fields& row : rows_of("labbench plan")) planned.insert(row.text("id"));
    std::set<std::string> stored;
    for (const auto& file : std::filesystem::directory_iterator(folder.path() / "out/a")) {
      const RunRecord record = parse_record(read_file(file));
      EXPECT_EQ(record.status, Status::ok);
      EXPECT_EQ(record.measurements.size(), 1);
      stored.insert(file.path().stem());
    }
    EXPECT_EQ(stored, planned);
    for (const Fields& row : earlier)
      EXPECT_EQ(record_of(row).metrics.number("time_s"), row.number("time_s"));
  }
};

using LinkFaults = ClusterFaults;

TEST_F(LinkFaults, TheHostIsKilled) {
  start_sshd();
  survive(
      18, [&] { return ssh_device(); }, [](pid_t host) { kill(host, SIGKILL); });
}

TEST_F(LinkFaults, TheAgentIsKilled) {
  start_sshd();
  survive(
      18, [&] { return ssh_device(); },
      [&](pid_t /*host*/) {
        for (const pid_t agent : descendants_with(sshd, "serve")) kill(agent, SIGKILL);
      });
}

TEST_F(LinkFaults, SshdIsKilled) {
  start_sshd();
  survive(
      16, [&] { return ssh_device(); },
      [&](pid_t /*host*/) {
        kill_sshd();
        start_sshd();
      });
}

TEST_F(ClusterFaults, ThePodIsDeleted) {
  const std::string device = pod_device();
  prefix = with_cluster();
  pause_s = "1.2";  // a kubelet takes its time
  survive(
      6, [&] { return std::string(device); },
      [&](pid_t /*host*/) { output_of(prefix + "kubectl delete pods --all"); });
}

TEST_F(LinkFaults, TheStreamIsCut) { survive_relay("cut"); }
TEST_F(LinkFaults, TheStreamStalls) { survive_relay("stall"); }
TEST_F(LinkFaults, TheStreamIsCorrupted) { survive_relay("corrupt"); }

}  // namespace
}  // namespace labbench::test
