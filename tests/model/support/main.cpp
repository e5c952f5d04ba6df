// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// The main program of each host test.
#include <gtest/gtest.h>

#include "support/host.hpp"
#include "support/sim.hpp"

void softib::host::fail(const std::string& message) { ADD_FAILURE() << message; }

namespace {

class LeakCheck : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    before_ = softib::sim::live_allocations();
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    softib::sim::stop_failing_allocation();
    EXPECT_EQ(softib::sim::live_allocations(), before_) << "the model leaked memory";
    EXPECT_TRUE(softib::sim::idle()) << "work or a timer outlived its owner";
  }

  std::size_t before_ = 0;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new LeakCheck);
  return RUN_ALL_TESTS();
}
