#include "agent/heat/heat.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <sys/inotify.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <thread>

#include "agent/protocol/descriptor.h"
#include "agent/workloads/model.h"
#include "tests/support/scratch.h"

namespace labbench::agent {
namespace {

// What the runners of one heat have done.
struct Journal {
  std::string turns;
  int starts = 0;
  int alive = 0;
  int most_alive = 0;
};

class FakeRunner final : public Runner {
 public:
  FakeRunner(char name, MemoryNeed need, Journal& journal)
      : name_(name), need_(std::move(need)), journal_(journal) {}

  [[nodiscard]] MemoryNeed memory_need() const override { return need_; }
  std::vector<DeviceFile> inspect() override { return {}; }
  void start(SharedInputs& /*inputs*/, Round& /*round*/) override {
    ++journal_.starts;
    journal_.most_alive = std::max(journal_.most_alive, ++journal_.alive);
  }
  [[nodiscard]] double turn_s() const override { return 0.1; }
  void take_turn(std::int64_t start_ns, Round& round) override {
    if (name_ == '!') throw RunFailure(Reason::crashed, "on purpose");
    journal_.turns += name_;
    round.turns.push_back({start_ns, 1, 1});
  }
  void finish(Round& /*round*/) override { --journal_.alive; }
  [[nodiscard]] Facts facts() const override { return {}; }

 private:
  char name_;
  MemoryNeed need_;
  Journal& journal_;
};

// Four laps a round.
Heat heat_of(std::string_view names, Journal& journal, std::uint64_t seed = 1,
             const MemoryNeed& need = {}, double available_bytes = 1) {
  std::vector<std::unique_ptr<Runner>> runners;
  for (const char name : names)
    runners.push_back(std::make_unique<FakeRunner>(name, need, journal));
  return {std::move(runners),
          seed,
          0.45,
          available_bytes,
          {[&journal] { return Stalls{.periods = 2 * std::ssize(journal.turns)}; },
           [] { return CpuLoad(); }}};
}

std::string order_with(std::uint64_t seed) {
  Journal journal;
  Heat heat = heat_of("abc", journal, seed);
  for (int round = 0; round < 10; ++round) heat.run_round();
  EXPECT_EQ(journal.starts, 30);
  return journal.turns;
}

TEST(Heat, EveryLapGivesEachRunOneTurnInAnOrderThatFollowsTheSeed) {
  const std::string turns = order_with(1);
  ASSERT_EQ(turns.size(), 120);
  std::set<std::string> laps;
  for (std::size_t at = 0; at < turns.size(); at += 3) laps.insert(turns.substr(at, 3));
  EXPECT_EQ(laps, (std::set<std::string>{"abc", "acb", "bac", "bca", "cab", "cba"}));
  EXPECT_EQ(order_with(1), turns);
  EXPECT_NE(order_with(2), turns);
}

TEST(Heat, AFailedRunSitsOutAndTheOthersGoOn) {
  Journal journal;
  Heat heat = heat_of("a!", journal);
  EXPECT_TRUE(heat.run_round().results[0].facts);
  const RoundDone done = heat.run_round();
  EXPECT_EQ(done.results[0].round.value().turns.size(), 4);
  EXPECT_EQ(done.results[0].round.value().stalls.value().periods, 8);
  EXPECT_EQ(done.results[1].failure.value().reason, Reason::crashed);
  EXPECT_FALSE(done.results[1].round);
  EXPECT_EQ(journal.starts, 3);
}

TEST(Heat, IsSplitToFitInMemoryCountingSharedInputsOnce) {
  Journal journal;
  const RoundDone done = heat_of("abcde", journal, 1, {20, 45, "weights"}, 100).run_round();
  EXPECT_EQ(journal.most_alive, 2);
  std::multiset<int> waves;
  for (const RunResult& result : done.results) waves.insert(result.round.value().wave.value());
  EXPECT_EQ(waves, (std::multiset{0, 0, 1, 1, 2}));
}

TEST(Heat, RefusesARunThatCannotFitAndGivesTheSizes) {
  Journal journal;
  const Failure failure =
      heat_of("a", journal, 1, {1 << 30, 1 << 30}, 1 << 30).run_round().results[0].failure.value();
  EXPECT_EQ(failure.reason, Reason::unsupported);
  EXPECT_TRUE(test::contains(failure.detail, "needs 2.0 GiB"));
  EXPECT_TRUE(test::contains(failure.detail, "1.0 GiB available"));
  EXPECT_EQ(journal.starts, 0);
}

TEST(Fingerprints, AFileThatChangedAndKeptItsSizeAndDateIsFoundOut) {
  const test::Scratch folder;
  const std::filesystem::path file = folder.path() / "library";
  folder.write(file, "one");
  const auto date = std::filesystem::last_write_time(file);
  Fingerprints fingerprints;
  EXPECT_EQ(fingerprints.of_unchanging("role", file).sha256, sha256("one"));
  std::this_thread::sleep_for(std::chrono::milliseconds(30));  // a tick of the file system's clock
  folder.write(file, "two");
  std::filesystem::last_write_time(file, date);
  EXPECT_THROW(fingerprints.of_unchanging("role", file), RunFailure);
}

TEST(Model, OnTheDeviceIsCheckedAgainWithoutBeingReadBackFromTheDisk) {
  const test::Scratch folder;
  const std::string file = folder.path() / "model.gguf";
  folder.write(file, "GGUF");
  Bench bench{Machine(folder.path(), {0})};
  const Model model(
      {.workload = std::string(kLlamaWorkload), .model = ModelSpec{.on_device = file}}, bench);
  EXPECT_EQ(model.files().bytes, 4);
  const Descriptor reads(inotify_init1(IN_CLOEXEC));
  ASSERT_GE(inotify_add_watch(reads.get(), file.c_str(), IN_ACCESS), 0);
  EXPECT_EQ(model.files().own.at(0).sha256, sha256("GGUF"));
  EXPECT_FALSE(await_events(reads.get(), POLLIN, Clock::now()));
  folder.write(file, "GGUF2");
  EXPECT_THROW(static_cast<void>(model.files()), RunFailure);
}

}  // namespace
}  // namespace labbench::agent
