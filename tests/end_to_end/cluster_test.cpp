#include <csignal>
#include <set>

#include "tests/end_to_end/bench.h"

namespace labbench::test {
namespace {

const std::string kImage = "image: localhost/busybox:test, ";
const std::string kTrue = "{workload: command, argv: ['true']}";
const std::string kHang = "{workload: command, argv: [sleep, 500]}";

class Cluster : public Bench {
 protected:
  std::string pods() {
    return output_of(with_cluster() + "kubectl get pods --no-headers 2>/dev/null");
  }

  std::string failure_of(const std::string& device, const std::string& sweep) {
    write_campaign("a: {" + device + "}", sweep);
    const Finished run = sh(with_cluster() + "labbench run");
    EXPECT_EQ(run.status, 1);
    EXPECT_TRUE(eventually([&] { return pods().empty(); }));
    return run.err;
  }

  pid_t start_until_measuring() {
    const pid_t host = start(with_cluster() + "exec labbench run");
    EXPECT_TRUE(eventually([&] {
      return sh(with_cluster() +
                "kubectl exec $(kubectl get pods -o name) -- ps | grep 'sleep 500'")
                 .status == 0;
    }));
    return host;
  }
};

TEST_F(Cluster, OneSweepGivesTheSameBitsLocallyOverSshOnArmAndInAPod) {
  const std::string arm = start_sshd("aarch64");
  start_sshd();
  write_campaign(
      "desk: {}, x86: {" + ssh_device() + "}, arm: {" + arm + "}, pod: {" + pod_device() + "}",
      "{workload: gemm, shape: 37x50, batch: 5, sparsity: 60%, kernel: [dense, csr, sparse], "
      "threads: [1, 2]}");
  output_of(with_cluster() + "labbench run");
  const auto rows = rows_of("labbench export out");
  ASSERT_EQ(rows.size(), 24);
  for (const Fields& row : rows) {
    EXPECT_EQ(row.text("output_sha256"), rows[0].text("output_sha256"));
    EXPECT_EQ(row.text("arch"), row.text("device") == "arm" ? "aarch64" : "x86_64");
    EXPECT_EQ(row.has("node"), row.text("device") == "pod");
  }
  EXPECT_FALSE(contains(sh(with_cluster() + "labbench run").err, "changed since"));
  EXPECT_TRUE(eventually([&] { return pods().empty(); }));
}

TEST_F(Cluster, APodsLimitsAndThrottlingAreRecorded) {
  write_campaign(
      "a: {" + pod_device(kImage + "cpu: 500m, memory: 300Mi, requests: {cpu: 0.1}") + "}",
      "{workload: gemm, shape: 512x512, batch: 64, threads: all}");
  output_of(with_cluster() + "labbench run");
  const Fields row = exported()["dense"];
  EXPECT_EQ(row.number("cpu_quota_cores"), 0.5);
  EXPECT_EQ(row.integer("memory_limit_bytes"), 300 << 20);
  EXPECT_EQ(row.integer("threads_used"), 1);
  EXPECT_TRUE(row.has("throttled_fraction"));
  EXPECT_TRUE(contains(row.text("warnings"), "the CPU quota is 0.5 cores"));
  EXPECT_GE(record_of(row).measurements.at(0).rounds.at(0).stalls.value().periods, 10);
}

TEST_F(Cluster, APodGetsItsSelectorTolerationsAndVolumes) {
  folder.write("models/weights", "42");
  write_campaign(
      "a: {" +
          pod_device(
              kImage +
              "node_selector: {kubernetes.io/hostname: test-node}, "
              "tolerations: [{key: a, operator: Exists, effect: NoExecute, tolerationSeconds: 5}], "
              "volumes: [{mount_path: /m, read_only: true, hostPath: {path: " +
              folder.path().string() + "/models}}]") +
          "}",
      "{workload: command, argv: [sh, -c, '! touch /m/x && cat /m/weights'], metrics: {answer: "
      "'(\\d+)'}}");
  output_of(with_cluster() + "labbench run");
  EXPECT_EQ(exported()["command"].number("answer"), 42);
}

TEST_F(Cluster, ANamedHardenedPodIsUsedAndLeftAlone) {
  folder.write("pod.yaml", R"({apiVersion: v1, kind: Pod, metadata: {name: mine}, spec: {
    terminationGracePeriodSeconds: 0, volumes: [{name: w, emptyDir: {}}],
    containers: [{name: c, image: "localhost/busybox:test", volumeMounts: [{name: w, mountPath: /w}],
      securityContext: {readOnlyRootFilesystem: true, runAsUser: 65534}}]}})");
  const std::string device = pod_device("pod: mine");
  output_of(with_cluster() + "kubectl create -f pod.yaml");
  write_campaign("a: {" + device + "}", kTrue);
  const std::string said = sh(with_cluster() + "labbench run").err;
  EXPECT_TRUE(contains(said, "/dev/shm/labbench-65534 is mounted noexec"));
  EXPECT_TRUE(contains(said, "`workdir`"));
  write_campaign("a: {workdir: /w, " + device + "}", kTrue);
  output_of(with_cluster() + "labbench run");
  EXPECT_TRUE(contains(pods(), "Running"));
}

TEST_F(Cluster, ReplicasShareTheHeats) {
  write_campaign("a: {" + pod_device(kImage + "replicas: 2") + "}",
                 "{workload: command, argv: [sh, -c, 'sleep 0.4; md5sum </proc/self/mountinfo | tr "
                 "-d a-f | cut -c-12'], "
                 "metrics: {pod: '^(\\d+)'}, with: {n: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, "
                 "14, 15, 16]}}");
  output_of(with_cluster() + "labbench run");
  std::set<double> used;
  for (const Fields& row : rows_of("labbench export out")) {
    used.insert(row.number("pod"));
    EXPECT_EQ(row.text("node"), "test-node");
  }
  EXPECT_EQ(used.size(), 2);
}

TEST_F(Cluster, PendingHasItsOwnMessage) {
  EXPECT_TRUE(contains(failure_of("connect_timeout: 2s, " + pod_device(kImage + "gpus: 1"), kTrue),
                       "Insufficient nvidia.com/gpu"));
}

TEST_F(Cluster, AFailedPullHasItsOwnMessage) {
  EXPECT_TRUE(
      contains(failure_of(pod_device("image: localhost/absent:test"), kTrue), "cannot be pulled"));
}

TEST_F(Cluster, OomKilledHasItsOwnMessage) {
  // Memory in a tmpfs outlives the worker, so the kernel goes on to the pod's other processes.
  failure_of(pod_device(kImage + "memory: 40Mi"),
             "{workload: command, argv: [dd, if=/dev/zero, of=/dev/shm/fill, bs=64k]}");
  EXPECT_EQ(exported()["command"].text("reason"), "out-of-memory");
  EXPECT_FALSE(contains(sh("labbench run").err, "OOMKilled"));
}

TEST_F(Cluster, EvictionHasItsOwnMessageAndANewPodTakesOver) {
  folder.write("shared/keep", "");
  write_campaign("a: {" +
                     pod_device(kImage +
                                "volumes: [{mount_path: /v, emptyDir: {sizeLimit: 1Mi}}, "
                                "{mount_path: /s, hostPath: {path: " +
                                folder.path().string() + "/shared}}]") +
                     "}",
                 "{workload: command, argv: [sh, -c, 'rm /s/keep || exit 0; head -c 9000000 "
                 "/dev/zero >/v/fill; sleep 200']}");
  const Finished run = sh(with_cluster() + "labbench run");
  EXPECT_EQ(run.status, 0);
  EXPECT_TRUE(contains(run.err, "the pod was evicted"));
}

TEST_F(Cluster, CtrlCRemovesThePod) {
  write_campaign("a: {" + pod_device() + "}", kHang);
  const pid_t host = start_until_measuring();
  kill(host, SIGINT);
  EXPECT_EQ(wait_for(host).status, 130);
  EXPECT_EQ(pods(), "");
}

TEST_F(Cluster, APodOrphanedByAKilledHostEndsAndTheNextRunRemovesIt) {
  write_campaign("a: {" + pod_device() + "}", kHang);
  const pid_t host = start_until_measuring();
  kill(host, SIGKILL);
  wait_for(host);
  output_of(with_cluster() +
            "kubectl wait pods --all --for=jsonpath={.status.phase}=Succeeded --timeout=120s");
  write_campaign("a: {" + pod_device() + "}", kTrue);
  output_of(with_cluster() + "labbench run");
  EXPECT_TRUE(eventually([&] { return pods().empty(); }));
}

}  // namespace
}  // namespace labbench::test
