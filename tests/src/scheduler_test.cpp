#include "src/campaign/scheduler.h"

#include <gtest/gtest.h>

#include "src/campaign/backoff.h"

namespace labbench {
namespace {

class Scheduling : public testing::Test {
 protected:
  // A device with one connected lane, whose tasks have these lots, one for each repeat.
  std::size_t add(const std::optional<std::string>& group, const std::string& machine,
                  const std::string& lots) {
    const std::size_t lane = scheduler.add_lane(devices, group);
    for (std::size_t at = 0; at < lots.size(); ++at) {
      scheduler.offer(devices, {{static_cast<std::int64_t>(at), 0, lots.substr(at, 1)}});
    }
    ++devices;
    scheduler.connected(lane, machine);
    return lane;
  }

  // The lot of the task that the lane gets now, "wait" or "done".
  std::string ask(std::size_t lane) {
    try {
      const auto task = scheduler.next(lane, [] { throw LinkLost("wait"); });
      return task ? task->lot : "done";
    } catch (const LinkLost& wait) {
      return wait.what();
    }
  }

  Scheduler scheduler{{.for_anyone_s = 0, .within_group_s = 1000}};
  std::size_t devices = 0;
};

TEST_F(Scheduling, UnrelatedDevicesMeasureAtOnce) {
  const auto first = add("rack", "one", "b");
  const auto second = add("shelf", "two", "a");
  EXPECT_EQ(ask(first) + ask(second), "ba");
}

TEST_F(Scheduling, AGroupGoesOneAtATimeByRepeatAndThenByLot) {
  const auto first = add("rack", "one", "bc");
  const auto second = add("rack", "two", "ad");
  for (const auto& [lane, other, lot] :
       {std::tuple{second, first, "a"}, {first, second, "b"}, {first, second, "c"}}) {
    EXPECT_EQ(ask(other), "wait");
    EXPECT_EQ(ask(lane), lot);
    EXPECT_EQ(ask(other), "wait");
    scheduler.finished(lane);
  }
  EXPECT_EQ(ask(first) + ask(second), "doned");
}

TEST_F(Scheduling, DevicesFoundToBeOneMachineAreRivals) {
  const auto first = add({}, "same", "a");
  const auto second = add({}, "same", "b");
  EXPECT_EQ(ask(first), "a");
  EXPECT_EQ(ask(second), "wait");
}

TEST_F(Scheduling, ALostRivalHoldsUpNobodyAndGetsItsTaskBack) {
  const auto lost = add("rack", "one", "a");
  const auto other = add("rack", "two", "b");
  EXPECT_EQ(ask(lost), "a");
  scheduler.disconnected(lost);
  EXPECT_EQ(ask(other), "b");
  EXPECT_EQ(scheduler.take_rest(0).at(0).losses, 1);
}

TEST_F(Scheduling, OnlyItsGroupWaitsForADeviceThatIsStarting) {
  const auto member = add("rack", "one", "a");
  const auto stranger = add({}, "two", "b");
  const auto slow = scheduler.add_lane(devices, "rack");
  EXPECT_EQ(ask(member) + ask(stranger), "waitb");
  scheduler.disconnected(slow);
  EXPECT_EQ(ask(member), "a");
}

TEST_F(Scheduling, ReplicasOnOtherNodesShareTheTasksAndCoverForEachOther) {
  const auto first = add("rack", "one", "ab");
  const auto second = scheduler.add_lane(0, "rack");
  scheduler.connected(second, "two");
  EXPECT_EQ(ask(first), "a");
  EXPECT_EQ(ask(second), "b");
  scheduler.finished(second);
  EXPECT_EQ(ask(second), "wait");
  scheduler.disconnected(first);
  EXPECT_EQ(ask(second), "a");
}

TEST_F(Scheduling, ReplicasOnOneNodeTakeTurns) {
  const auto first = add({}, "one", "abc");
  const auto second = scheduler.add_lane(0, {});
  scheduler.connected(second, "one");
  EXPECT_EQ(ask(first), "a");
  scheduler.finished(first);
  EXPECT_EQ(ask(first), "wait");
  EXPECT_EQ(ask(second), "b");
  scheduler.finished(second);
  EXPECT_EQ(ask(first), "c");
}

TEST(Backoff, GivesUpSoonOnWhatNeverConnectedAndProbesWhatWasLost) {
  const Backoff never{false, 600};
  EXPECT_EQ(never.wait_s(1, false, 0), 0.25);
  EXPECT_FALSE(never.wait_s(1, true, 0));
  EXPECT_FALSE(never.wait_s(3, false, 1));
  const Backoff lost{true, 600};
  EXPECT_EQ(lost.wait_s(4, true, 2), 2);
  EXPECT_EQ(lost.wait_s(2000, false, 100), 10);
  EXPECT_EQ(lost.wait_s(50, false, 597), 3);
  EXPECT_FALSE(lost.wait_s(50, false, 600));
}

}  // namespace
}  // namespace labbench
