// SPDX-License-Identifier: GPL-2.0
// The arithmetic of `pool measure`, on the rates of devices whose costs are known.
#include "model/pools/scratch.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace nvmeqos {
namespace {

// Returns the rates of a device that completes 100 MB of cost a second.
DeviceRates rates_of(double command, double write, double flush, double discard) {
    constexpr double kSpeed = 1e8;
    const double small = command + kSmallCommand;
    const double large = command + kLargeCommand;
    return {.small_reads = kSpeed / small,
            .large_reads = kSpeed / large,
            .small_writes = kSpeed / (small * write),
            .large_writes = kSpeed / (large * write),
            .flushed_writes = kSpeed / (small * write + flush),
            .single_reads = kSpeed / 8 / small,
            .single_discards = kSpeed / 8 / discard};
}

TEST(Costs, AreThoseOfTheDevice) {
    EXPECT_EQ(costs_of(rates_of(10000, 3, 50000, 200000)), (Values{{"command_cost", "10000"},
                                                                   {"write_cost", "300"},
                                                                   {"flush_cost", "50000"},
                                                                   {"discard_cost", "200000"}}));
    EXPECT_EQ(costs_of(rates_of(0, 0.5, 8192, 8192)).at("command_cost"), "0");
    EXPECT_EQ(costs_of(rates_of(0, 0.5, 8192, 8192)).at("write_cost"), "50");
}

TEST(Costs, StayInRangeWhateverTheNoise) {
    DeviceRates slots{1000, 1010, 1,  1,
                      1.1,  100,  1e9};  // large reads seem faster, and a flush free
    EXPECT_EQ(costs_of(slots), (Values{{"command_cost", "4194304"},
                                       {"write_cost", "10000"},
                                       {"flush_cost", "4096"},
                                       {"discard_cost", "4096"}}));
    DeviceRates bandwidth{33000, 1000, 33000, 1000,
                          0.001, 100,  0};  // small reads seem to cost less
    EXPECT_EQ(costs_of(bandwidth),
              (Values{{"command_cost", "0"}, {"write_cost", "100"}, {"flush_cost", "1073741824"}}));
}

TEST(Depth, IsTheFirstThatSaturates) {
    const auto depth_for = [](unsigned slots, double service) {
        return saturating_depth([&](unsigned depth) { return std::min(depth, slots) / service; },
                                2);
    };
    EXPECT_EQ(depth_for(1, 0.008), 4U);
    EXPECT_EQ(depth_for(6, 0.02), 16U);
    EXPECT_EQ(depth_for(48, 0.04), 64U);
    EXPECT_EQ(depth_for(1000, 0.0001), 256U);
    EXPECT_EQ(depth_for(1000, 1), 4U);  // a deeper queue might not drain in time
}

}  // namespace
}  // namespace nvmeqos
