// Devices behind a command prefix. They stand in for the oddities of any remote machine.

#include <set>

#include "tests/end_to_end/bench.h"

namespace labbench::test {
namespace {

const std::string kGemm = "{workload: gemm, shape: 37x50, batch: 5, sparsity: 60%}";

class Prefix : public Bench {
 protected:
  void SetUp() override {}  // it needs no root

  // A copy of labbench, whose agents a test can take away or replace.
  void install() {
    output_of("mkdir bin && cp '" LABBENCH_BUILD "/bin/labbench' bin && cp -r '" LABBENCH_BUILD
              "/libexec' .");
  }

  // A device whose uname says `machine`.
  std::string posing_as(const std::string& machine) {
    folder.write("fake/uname", "#!/bin/sh\necho Linux " + machine + "\n");
    output_of("chmod +x fake/uname");
    return R"(a: {workdir: remote, command: [sh, -c, 'PATH=$PWD/fake:$PATH exec "$0"']})";
  }

  // In place of an agent, a script that runs it under qemu.
  void emulate(const std::string& agent, const std::string& qemu) {
    folder.write("libexec/labbench/" + agent,
                 "#!/bin/sh\n[ $1 != serve ] || set -- serve \"$0\"\nexec " + qemu +
                     " '" LABBENCH_BUILD "/libexec/labbench/" + agent + "' \"$@\"\n");
  }
};

TEST_F(Prefix, ABannerIsSkippedAndTheAgentIsSentOnceAndAgainIfDamaged) {
  write_campaign(
      R"(a: {command: [sh, -c, 'printf "Welcome\n\0\377 no newline"; HOME=$PWD/home XDG_CACHE_HOME= exec "$0"']})",
      kGemm);
  const std::string identity =
      "labbench run >&2 && stat -c %i.%y home/.cache/labbench/files/*[0-9a-f][0-9a-f][0-9a-f]";
  const std::string first = output_of(identity);
  EXPECT_EQ(output_of(identity), first);
  output_of(
      "chmod u+w home/.cache/labbench/files/*[0-9a-f][0-9a-f][0-9a-f] && echo >>$(ls "
      "home/.cache/labbench/files/*[0-9a-f][0-9a-f][0-9a-f]) && "
      "labbench run");
  output_of("cmp home/.cache/labbench/files/*[0-9a-f][0-9a-f][0-9a-f] '" LABBENCH_BUILD
            "'/libexec/labbench/*-$(uname -m)-dynamic");
}

TEST_F(Prefix, OneThatPassesOnlyWholeLinesWorks) {
  write_campaign(R"(a: {workdir: remote, command: [sh, -c, '"$0" | LC_ALL=C sed -u ""']})", kGemm);
  output_of("labbench run");
  EXPECT_EQ(exported()["dense"].text("status"), "ok");
}

TEST_F(Prefix, AnAgentCutOrDamagedOnItsWayIsNeverRun) {
  for (const std::string fault : {"cut", "corrupt"}) {
    write_campaign("a: {workdir: " + fault + ", command: ['" LABBENCH_BUILD "/bin/relay', " +
                       fault + ", up, +700000]}",
                   kGemm);
    output_of("rm -f struck; labbench run --fresh && test -e struck && cmp " + fault +
              "/labbench-cache/files/*-dynamic-???????????????? '" LABBENCH_BUILD
              "'/libexec/labbench/*-$(uname -m)-dynamic");
  }
}

TEST_F(Prefix, HeartbeatsKeepOneOpenThatEndsAfterASilenceAndItsEndIsALoss) {
  const auto log_with = [&](const std::string& dead_after) {
    write_campaign("a: {workdir: remote, dead_after: " + dead_after +
                       ", command: ['" LABBENCH_BUILD "/bin/relay', idle, both, 1500]}",
                   "{workload: command, argv: [sleep, 2.5], rounds: 1}");
    return output_of("labbench run --fresh 2>&1");
  };
  EXPECT_FALSE(contains(log_with("3s"), "connected again"));
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "struck"));
  EXPECT_TRUE(contains(log_with("60s"), "connected again"));
  EXPECT_EQ(exported()["command"].text("status"), "ok");
}

TEST_F(Prefix, WhereTheDynamicAgentCannotStartTheStaticOneRunsWhatItCan) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "a sanitized build has no static agents";
  install();
  output_of(
      R"(printf '#!/bin/sh\necho "version GLIBC_2.34 not found" >&2; exit 1\n' >libexec/labbench/labbench-agent-$(uname -m)-dynamic)");
  write_campaign("a: {workdir: remote, command: [env]}",
                 "{workload: gemm, shape: 8x8, kernel: [dense, openblas]}");
  EXPECT_TRUE(contains(sh("bin/labbench run").err, "GLIBC_2.34 not found"));
  EXPECT_EQ(record_of(exported()["dense"]).environment.value().agent_linkage, "static");
  EXPECT_EQ(exported()["openblas"].text("status"), "unsupported");
}

TEST_F(Prefix, AMissingAgentsErrorNamesTheCommandThatBuildsIt) {
  install();
  write_campaign(posing_as("armv7l"), kGemm);
  EXPECT_TRUE(contains(sh("rm -f libexec/labbench/*armhf*; bin/labbench run").err,
                       "run `scripts/build-agents armhf`"));
}

TEST_F(Prefix, A32BitPiGivesTheSameBits) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "a sanitized build has no static agents";
  install();
  emulate("labbench-agent-armhf-static", "qemu-arm -cpu cortex-a7");
  write_campaign("desk: {}, " + posing_as("armv7l"), kGemm);
  output_of("bin/labbench run");
  const auto rows = rows_of("labbench export out");
  EXPECT_EQ(rows.at(1).text("arch"), "armhf");
  EXPECT_EQ(rows.at(1).text("output_sha256"), rows.at(0).text("output_sha256"));
}

TEST_F(Prefix, A32BitSystemOnA64BitKernelGetsTheStaticAgentAndDoctorExplains) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "a sanitized build has no static agents";
  install();
  // With -L, qemu shows the agent this file as /bin/sh.
  folder.write("root/bin/sh", "\177ELF\1");
  emulate("labbench-agent-aarch64-static",
          "qemu-aarch64 -L '" + (folder.path() / "root").string() + "'");
  folder.write("libexec/labbench/labbench-agent-aarch64-dynamic", "#!/bin/sh\nexit 127\n");
  write_campaign(posing_as("aarch64"), kGemm);
  const std::string findings = output_of("bin/labbench doctor");
  EXPECT_TRUE(contains(findings, "static aarch64 agent"));
  EXPECT_TRUE(contains(findings, "a 32-bit system on a 64-bit kernel"));
}

TEST_F(Prefix, FilesAreSentByContentAndTheirNamesStayText) {
  folder.write("bench", "#!/bin/sh\ncat \"data/it's \\$(x)\"\n");
  folder.write("data/it's $(x)", "1");
  write_campaign(
      R"x(a: {workdir: "$PWD/a `b` 'c'", command: [env]})x",
      R"x({workload: command, argv: [./bench], files: ["data/it's $(x)"], metrics: {got: '(\d)'}})x");
  output_of("labbench run && test -d \"a \\`b\\` 'c'/labbench-cache\"");
  const Fields before = exported()["command"];
  folder.write("data/it's $(x)", "2");
  output_of("labbench run");
  EXPECT_EQ(before.number("got"), 1);
  EXPECT_EQ(exported()["command"].number("got"), 2);
  EXPECT_NE(exported()["command"].text("id"), before.text("id"));
}

TEST_F(Prefix, NoRunGetsAFileThatAnotherHasWrittenTo) {
  folder.write("data", "x");
  write_campaign("a: {workdir: remote, command: [env]}",
                 "{workload: command, argv: [sh, -c, 'chmod u+w data; echo >>data'], files: "
                 "[data], with: {n: [1, 2]}}");
  output_of("labbench run");
  EXPECT_TRUE(contains(rows_of("labbench export out").at(1).text("detail"), "data changed"));
}

TEST_F(Prefix, AWorkdirWithAnUnsetVariableIsRefused) {
  write_campaign("a: {workdir: w$LABBENCH_UNSET, command: [env]}, b: {workdir: w$LABBENCH_UNSET}",
                 kGemm);
  EXPECT_EQ(sh("labbench run").status, 1);
  for (const Fields& row : rows_of("labbench export out")) {
    EXPECT_TRUE(contains(row.text("detail"), "LABBENCH_UNSET"));
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "w"));
}

TEST_F(Prefix, AGroupTakesEachOfFiveRepeatsInShuffledOrder) {
  std::string devices;
  for (const std::string name : {"a", "b", "c"})
    devices +=
        name + ": {group: rack, command: [env], workdir: remote, env: {WHO: " + name + "}}, ";
  write_campaign(devices, "{workload: command, argv: [sh, -c, 'printf $WHO >>order']}");
  output_of("labbench run");
  const std::string order = read_file(folder.path() / "remote/order");
  ASSERT_EQ(order.size(), 15);
  std::set<std::string> orders;
  for (std::size_t at = 0; at < order.size(); at += 3) {
    const std::string repeat = *orders.insert(order.substr(at, 3)).first;
    EXPECT_EQ(std::set(repeat.begin(), repeat.end()).size(), 3) << order;
  }
  EXPECT_GT(orders.size(), 1);
}

TEST_F(Prefix, DoctorNamesEachLackWithItsFixAndWritesNoRecords) {
  if (LABBENCH_SANITIZED) GTEST_SKIP() << "a sanitized build has no static agents";
  write_campaign(
      "a: {agent: static, workdir: remote, command: [env]}, b: {command: [no-such-launcher]}",
      "{workload: gemm, shape: 8x8, kernel: [dense, openblas]}, {workload: command, argv: "
      "[no-such-tool]}");
  const Finished doctor = sh("labbench doctor");
  EXPECT_EQ(doctor.status, 1);
  for (const char* finding :
       {"nothing is missing", "use the dynamic agent", "no executable no-such-tool; install it",
        "cannot start no-such-launcher"}) {
    EXPECT_TRUE(contains(doctor.out, finding));
  }
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "out"));
}

}  // namespace
}  // namespace labbench::test
