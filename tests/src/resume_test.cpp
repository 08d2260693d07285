#include "src/campaign/resume.h"

#include <gtest/gtest.h>

#include "tests/support/plans.h"
#include "tests/support/records.h"

namespace labbench {
namespace {

// Runs 0, 1 and 2 are a finished heat whose baseline is 0; run 3 is their roof.
class Resume : public testing::Test {
 protected:
  Resume() {
    add_roofs(plan);
    for (std::size_t run = 0; run < 4; ++run) {
      records.emplace_back(test::record_of("any", {test::measurement_of("first", {1, 1})}));
      device.findings[run] = {};
    }
    device.environment = records[0]->environment.value();
  }

  // Such as "measure 1, join 0".
  [[nodiscard]] std::string work(ResumeOptions options = {}) const {
    std::string text;
    for (const HeatWork& heat :
         remaining_work(plan, {plan.heats.data(), &plan.heats[1]}, records, device, options)) {
      for (const auto& [verb, runs] : {std::pair{"refuse ", heat.refused},
                                       {"measure ", heat.measured},
                                       {"join ", heat.companions}}) {
        for (const std::size_t run : runs)
          text += (text.empty() ? "" : ", ") + (verb + std::to_string(run));
      }
    }
    return text;
  }

  Plan plan = test::gemm_plan("shape: 8x8, kernel: [dense, csr, sparse]");
  Records records;
  DeviceState device;
};

TEST_F(Resume, AFinishedCampaignHasNothingLeft) { EXPECT_EQ(work({true, true}), ""); }

TEST_F(Resume, ANewRunIsJoinedByItsBaselineAlone) {
  records[2].reset();
  EXPECT_EQ(work(), "measure 2, join 0");
}

TEST_F(Resume, ANewBaselineIsJoinedByAllThatItIsComparedWith) {
  records[0].reset();
  EXPECT_EQ(work(), "measure 0, join 1, join 2");
}

TEST_F(Resume, RunsThatNeverMetTheirBaselineMeetIt) {
  records[1]->measurements[0].heat = "other";
  EXPECT_EQ(work(), "join 0, join 1");
}

TEST_F(Resume, APairWhoseMeetingFailedMeetsAgainOnlyOnRequest) {
  records[1]->measurements[0].heat = "later";
  records[0]->measurements.push_back({.heat = "later", .failure = Failure{Reason::crashed, ""}});
  EXPECT_EQ(work(), "");
  EXPECT_EQ(work({.retry_failed = true}), "join 0, join 1");
}

TEST_F(Resume, OnlyATransportFailureIsRetriedUnasked) {
  records[1]->fail({Reason::transport, ""});
  records[2]->fail({Reason::crashed, ""});
  EXPECT_EQ(work(), "measure 1, join 0");
  EXPECT_EQ(work({.retry_failed = true}), "measure 1, measure 2, join 0");
}

TEST_F(Resume, AnUnsupportedBaselineIsTriedAgainAtNoCostToTheOthers) {
  device.findings[0].failure = {Reason::unsupported, ""};
  records[0]->fail({Reason::unsupported, ""});
  EXPECT_EQ(work(), "refuse 0");
  device.findings[0].failure.reset();
  EXPECT_EQ(work(), "measure 0, join 1, join 2");
}

TEST_F(Resume, AChangedLibraryIsMeasuredAgainButAMovedOrMissingOneIsNot) {
  records[1]->files = {{"/old/lib.so", "aaaa"}};
  device.findings[1].files = {{"/new/lib.so", "aaaa"}};
  EXPECT_EQ(work(), "");
  device.findings[1].files[0].code_path = "other";
  EXPECT_EQ(work(), "measure 1, join 0");
  device.findings[1].files = {{"/old/lib.so", "bbbb"}};
  EXPECT_EQ(work(), "measure 1, join 0");
  device.findings[1] = {.failure = Failure{Reason::unsupported, ""}};
  EXPECT_EQ(work(), "");
}

TEST_F(Resume, AChangedEnvironmentIsMeasuredAgainOnRequest) {
  device.environment.os_kernel = "newer";
  EXPECT_EQ(work(), "");
  EXPECT_EQ(work({.refresh = true}), "measure 3, measure 0, measure 1, measure 2");
}

}  // namespace
}  // namespace labbench
