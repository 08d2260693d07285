#include <gtest/gtest.h>

#include "analysis/command_metrics.h"
#include "src/transport/pod.h"
#include "tests/support/plans.h"
#include "tests/support/scratch.h"

namespace labbench {
namespace {

using test::contains;

Plan plan_on(const std::string& device) {
  return test::plan_of("devices: {a: {" + device + "}}\nsweeps: [{workload: gemm, shape: 8x8}]");
}

std::string id_on(const std::string& device) { return plan_on(device).runs.at(0).spec.id; }

TEST(Devices, LimitsEnterTheIdHoweverSpeltAndAddressesDoNot) {
  EXPECT_EQ(id_on("ssh: pi@one"), id_on("command: [srun], env: {A: b}"));
  EXPECT_EQ(id_on("kubernetes: {image: a, cpu: 500m, memory: 1Gi}"),
            id_on("kubernetes: {image: b, cpu: 0.5, memory: 1024 MiB}"));
  EXPECT_NE(id_on("kubernetes: {image: a, cpu: 1}"), id_on("kubernetes: {image: a, cpu: 2}"));
}

TEST(Devices, AGroupRepeatsFiveTimes) { EXPECT_EQ(plan_on("group: rack").runs.size(), 5); }

TEST(Devices, AnSshDestinationHasAUserAHostAndAPort) {
  const auto access = std::get<SshAccess>(plan_on("ssh: 'ssh://me@[::1]:2222'").devices[0].access);
  EXPECT_EQ(access.user.value() + " " + access.host + " " + std::to_string(access.port.value()),
            "me ::1 2222");
  EXPECT_EQ(std::get<SshAccess>(plan_on("ssh: 'fe80::1'").devices[0].access).host, "fe80::1");
}

TEST(Devices, WhatCannotWorkIsRefused) {
  for (const char* device :
       {"ssh: -oProxyCommand=x", "ssh: me@-x", "ssh: 'a b'", "ssh: {port: 22}",
        "ssh: {host: a, port: 0}", "ssh: {host: a, jump: '$(x)'}", "ssh: a, command: [b]",
        "command: srun -p gpu", "replicas: 2", "kubernetes: {}", "kubernetes: {pod: a, cpu: 1}",
        "kubernetes: {image: a, memory: 4}", "kubernetes: {image: a, volumes: [{emptyDir: {}}]}",
        "dead_after: 5min"}) {
    EXPECT_THROW(plan_on(device), InputError) << device;
  }
}

TEST(Pod, AUsersTextStaysTextInTheManifest) {
  const Plan plan = plan_on(
      R"(kubernetes: {image: 'a", "x', node_selector: {ssd: true}, tolerations: [{value: "1", tolerationSeconds: 1}]})");
  const std::string manifest =
      pod_manifest(std::get<KubernetesAccess>(plan.devices[0].access), "name", "owner");
  for (const char* part :
       {R"("image":"a\", \"x")", R"({"ssd":"true"})", R"({"tolerationSeconds":1,"value":"1"})"}) {
    EXPECT_TRUE(contains(manifest, part));
  }
}

TEST(Pod, OomKilledIsNotATransportFailure) {
  const Failure failure =
      read_pod_state(R"({"spec": {"containers": [{"name": "c"}]}, "status": {"phase": "Failed",
      "containerStatuses": [{"name": "c", "state": {"terminated": {"reason": "OOMKilled"}}}]}})",
                     {})
          .trouble.value();
  EXPECT_EQ(failure.reason, Reason::out_of_memory);
  EXPECT_TRUE(contains(failure.detail, "OOMKilled"));
}

TEST(CommandSweeps, WhatCannotWorkIsRefused) {
  for (const std::string settings :
       {"", "argv: bench --fast", "argv: [a, {size}]", "argv: [a, '{sise}'], with: {size: 1}",
        "argv: [a], with: {status: 1}", "argv: [a], metrics: {time_s: /a}",
        "argv: [a], metrics: {x: 'no group'}", "argv: [a], metrics: {x: '('}",
        "argv: [a], files: [absent]", "argv: [a], files: [../outside]",
        "argv: [a], baseline: dense"}) {
    EXPECT_THROW(test::plan_of("sweeps: [{workload: command, " + settings + "}]"), InputError)
        << settings;
  }
}

TEST(CommandMetrics, ANumberIsTakenWholeOrNotAtAll) {
  const MetricRule regex{.regex = "^rate (\\S+)"};
  EXPECT_EQ(pick_metric(regex, "rate 1\r\nrate -2.5e1\r\n"), -25);
  for (const char* output : {"rate 1,234", "rate nan", "no rate 3", ""})
    EXPECT_FALSE(pick_metric(regex, output)) << output;
  EXPECT_EQ(pick_metric({.regex = R"(^\s*(\d+))"}, "10 20 30\n"), 10);
  EXPECT_FALSE(pick_metric({.json_pointer = "/99999999999999999999999"}, "[1]"));
  const MetricRule pointer{.json_pointer = "/a/1"};
  EXPECT_EQ(pick_metric(pointer, "{\n\"a\": [0, 3]\n}"), 3);
  EXPECT_EQ(pick_metric(pointer, "log\n{\"a\": [0, \"4\"]}\nbye"), 4);
  EXPECT_FALSE(pick_metric(pointer, R"({"a": [0, null]})"));
}

}  // namespace
}  // namespace labbench
