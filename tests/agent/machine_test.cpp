#include "agent/probe/machine.h"

#include <gtest/gtest.h>

#include <numeric>
#include <stdexcept>

#include "agent/protocol/failure.h"
#include "agent/system/files.h"
#include "agent/system/program.h"
#include "agent/system/this_process.h"
#include "agent/system/variables.h"
#include "tests/support/recordings.h"

namespace labbench::agent {
namespace {

using test::recording;

RunSpec with_threads(const Value& threads) {
  RunSpec spec;
  spec.parameters.set("threads", threads);
  return spec;
}

class FakeMachine : public testing::Test {
 protected:
  [[nodiscard]] Machine machine(int cpus) const {
    std::vector<int> allowed(cpus);
    std::iota(allowed.begin(), allowed.end(), 0);
    return {root.path(), allowed};
  }

  void add_cache(int cpu, int index, int level, const char* type, const char* size,
                 const std::string& sharers) const {
    const std::string folder = "sys/devices/system/cpu/cpu" + std::to_string(cpu) + "/cache/index" +
                               std::to_string(index) + "/";
    root.write(folder + "level", std::to_string(level));
    root.write(folder + "type", type);
    root.write(folder + "size", size);
    root.write(folder + "shared_cpu_list", sharers);
  }

  test::Scratch root;
};

class RecordedMachine : public FakeMachine {
 protected:
  void SetUp() override { SKIP_WITHOUT_RECORDINGS(); }
};

TEST_F(RecordedMachine, AHybridIntelHasTwoKindsOfCoreAndFillsWholeFastOnesFirst) {
  root.write("proc/cpuinfo", recording("cpuinfo-raptorlake-i7-1370P.txt"));
  test::write_listing(root, recording("sysfs-cpu-raptorlake-i7-1370P.txt"));
  const Environment environment = machine(20).environment();
  EXPECT_TRUE(test::contains(environment.cpu_model, "i7-1370P"));
  ASSERT_EQ(environment.core_kinds.size(), 2);
  EXPECT_EQ(environment.core_kinds[0].name + " " + environment.core_kinds[0].cpus,
            "performance 0-11");
  EXPECT_EQ(environment.core_kinds[1].name + " " + environment.core_kinds[1].cpus,
            "efficiency 12-19");
  EXPECT_EQ(machine(20).topology().place(7), (std::vector{2, 4, 6, 8, 10, 0, 12}));
  RunSpec spec = with_threads(std::int64_t{2});
  spec.parameters.set("cores", "efficiency");
  EXPECT_EQ(machine(20).cpus_for(spec), (std::vector{12, 13}));
  EXPECT_THROW(static_cast<void>(machine(12).cpus_for(spec)), RunFailure);
}

TEST_F(RecordedMachine, APi5IsNamedByItsBoardAndCore) {
  root.write("proc/cpuinfo", recording("cpuinfo-pi5.txt"));
  const Environment environment = machine(4).environment();
  EXPECT_EQ(environment.cpu_model, "Cortex-A76");
  EXPECT_EQ(environment.board, "Raspberry Pi 5 Model B Rev 1.0");
}

TEST_F(FakeMachine, ASharedCacheCountsOnceAndAnInstructionCacheNotAtAll) {
  for (const int cpu : {0, 1}) {
    add_cache(cpu, 0, 1, "Data", "64K", std::to_string(cpu));
    add_cache(cpu, 1, 1, "Instruction", "32K", std::to_string(cpu));
    add_cache(cpu, 2, 2, "Unified", "1024K", "0-1");
  }
  const Machine both = machine(2);
  EXPECT_EQ(both.topology().cache_capacity({0, 1}),
            (std::map<int, std::uint64_t>{{1, 128 << 10}, {2, 1 << 20}}));
  EXPECT_EQ(both.topology().caches_per_thread({0, 1}).l2_bytes, 512 << 10);
  EXPECT_EQ(both.environment().caches.at(0).count, 2);
}

TEST_F(FakeMachine, WhatTheSystemDoesNotSayIsAbsent) {
  const Environment environment = machine(1).environment();
  EXPECT_TRUE(environment.caches.empty());
  EXPECT_FALSE(environment.cpu_quota_cores);
  EXPECT_FALSE(environment.core_kinds.at(0).max_mhz);
}

TEST_F(FakeMachine, TheUserlandIsAsWideAsItsShellWhateverTheAgentIs) {
  EXPECT_FALSE(machine(1).environment().userland_bits);
  root.write("bin/sh", "\177ELF\1");
  EXPECT_EQ(machine(1).environment().userland_bits, 32);
  root.write("bin/sh", "\177ELF\2");
  EXPECT_EQ(machine(1).environment().userland_bits, 64);
}

TEST_F(FakeMachine, TheTightestLimitOfAnyCgroupV2AncestorApplies) {
  root.write("proc/meminfo", "MemTotal: 8000000 kB\nMemAvailable: 7000000 kB\n");
  root.write("proc/self/cgroup", "0::/pod/leaf\n");
  root.write("proc/self/mountinfo",
             "30 1 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
  root.write("sys/fs/cgroup/pod/leaf/memory.max", "max\n");
  root.write("sys/fs/cgroup/pod/leaf/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/pod/memory.max", "1000\n");
  root.write("sys/fs/cgroup/pod/memory.current", "700\n");
  root.write("sys/fs/cgroup/pod/memory.stat", "anon 400\ninactive_file 200\nactive_file 100\n");
  root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  root.write("sys/fs/cgroup/pod/cpu.stat", "nr_periods 10\nnr_throttled 6\nthrottled_usec 7\n");
  root.write("proc/stat", "cpu  1 2 3 4 5 6 7 8 9 10\ncpu0 0\n");
  const Machine limited = machine(8);
  EXPECT_EQ(limited.stalls().throttled_periods, 6);
  EXPECT_EQ(limited.stalls().throttled_ns, 7000);
  EXPECT_EQ(limited.stalls().steal_ns, 80'000'000);
  EXPECT_EQ(limited.environment().memory_limit_bytes, 1000);
  EXPECT_EQ(limited.available_memory_bytes(), 600);
  EXPECT_EQ(limited.cpus_for(with_threads("all")).size(), 2);
  EXPECT_EQ(limited.cpus_for(with_threads(std::int64_t{12})).size(), 12);
}

TEST_F(FakeMachine, AContainersOwnCgroupV1IsTheRootOfItsMount) {
  root.write("proc/self/cgroup", "4:memory:/pod\n3:cpuset:/\n2:cpu,cpuacct:/pod\n0::/\n");
  root.write("proc/self/mountinfo",
             "1 1 0:1 / /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n"
             "2 1 0:2 /pod /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n"
             "3 1 0:3 /pod /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  EXPECT_EQ(machine(4).environment().cpu_quota_cores, 0.5);
  EXPECT_FALSE(machine(4).environment().memory_limit_bytes);
  EXPECT_EQ(machine(4).cpus_for(with_threads("all")).size(), 1);
}

TEST(CpuList, GoesBothWays) {
  EXPECT_EQ(parse_cpu_list("0-2,5,7-8"), (std::vector{0, 1, 2, 5, 7, 8}));
  EXPECT_EQ(cpu_list_text({0, 1, 2, 5, 7, 8}), "0-2,5,7-8");
}

TEST(Variables, ExpandWithoutAShell) {
  const std::string home = expand_variables("~");
  set_variable("HOME", "/home/a b");
  set_variable("SET", "$HOME");
  EXPECT_EQ(expand_variables("~/lib:${SET}x:$SET/y:~"), "/home/a b/lib:$HOMEx:$HOME/y:/home/a b");
  EXPECT_EQ(expand_variables("$LABBENCH_UNSET:/lib:$LABBENCH_UNSET"), "/lib");
  EXPECT_EQ(expand_variables("a::b $(date) `id` a~ $ ${"), "a::b $(date) `id` a~ $ ${");
  set_variable("HOME", home);
}

TEST(Variables, ASecretWhereAProgramsLastWordsAreCutIsHiddenToo) {
  set_variable("LABBENCH_TEST_TOKEN", "open-sesame-now");
  const std::string words =
      last_words(std::string(50, 'a') + "open-sesame-now" + std::string(390, 'b') + "\n");
  unset_variable("LABBENCH_TEST_TOKEN");
  EXPECT_EQ(words, "aaaaaa***" + std::string(390, 'b'));
}

}  // namespace
}  // namespace labbench::agent
