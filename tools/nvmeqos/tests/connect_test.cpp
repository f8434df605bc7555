// SPDX-License-Identifier: GPL-2.0
// Properties of marks and connect strings, over seeded random input.
#include "model/connect/connect.h"

#include <gtest/gtest.h>

#include "dice.h"
#include "model/base/value.h"

namespace nvmeqos {
namespace {

const char* const kKey = "DHHC-1:00:bnZtZXFvcyB0ZXN0IGtleSwgbm90IGEgc2VjcmV0ISGxZO4N:";

std::string random_string(Dice& dice) {
    std::string text = "transport=rdma,traddr=192.0.2.1,nqn=a";
    for (size_t items = dice.below(4); items > 0; items--) {
        const ConnectKey& key = connect_keys()[dice.below(connect_keys().size())];
        text += dice.pick({",", ", ", "\r\n", ",,"}) + key.name;
        if (key.type == ConnectKey::Secret)
            text += dice.pick({"=", " = "}) + kKey;
        else if (key.type != ConnectKey::Flag)
            text +=
                "=" + dice.pick({"0", "-1", "16", "0x68", "020", "255", "1024", "", "192.0.2.7"});
    }
    return text;
}

TEST(Connect, WhatIsSentParsesToItself) {
    int accepted = 0;
    for (unsigned seed = 0; seed < 5000; seed++) {
        Dice dice(seed);
        const std::string text = random_string(dice);
        Connect first;
        try {
            first = parse_connect(text, {}, true);
        } catch (const Error& error) {
            ASSERT_EQ(error.status(), kExitUsage) << text;
            continue;
        }
        accepted++;
        const std::string sent = first.kernel_string();
        ASSERT_EQ(parse_connect(sent, {}, true).values, first.values) << text;
        ASSERT_EQ(sent.find_first_of(" \r\n"), std::string::npos) << text;
        ASSERT_FALSE(contains(sent, "tos=-") || contains(sent, "queues=0")) << text;
        ASSERT_FALSE(contains(first.shown_string(), "DHHC")) << text;
    }
    EXPECT_GT(accepted, 1000);
}

TEST(Connect, ADamagedSecretIsRefusedAndNotQuoted) {
    const std::string good = kKey;
    for (size_t at = 10; at + 1 < good.size(); at++) {
        for (const char* damage : {"", "+", ",", " ", "=", "\n"}) {
            const std::string key = std::string(good).replace(at, 1, damage);
            try {
                parse_connect("transport=rdma,traddr=192.0.2.1,nqn=a,dhchap_secret=" + key, {},
                              false);
                FAIL() << key;
            } catch (const Error& error) {
                ASSERT_TRUE(contains(error.what(), "dhchap_secret: malformed")) << error.what();
                ASSERT_FALSE(contains(error.what(), good.substr(10, 6))) << error.what();
            }
        }
    }
}

TEST(Connect, ASecretWithWhiteSpaceInItIsRefused) {
    for (const char space : {' ', '\t', '\n'})
        EXPECT_THROW(parse_secret("key", std::string(kKey).insert(30, 4, space)), Error);
}

TEST(Mark, NamesAreTheRegistrys) {
    const std::map<std::string, int> known = {
        {"cs0", 0},   {"le", 1},    {"cs1", 8}, {"af11", 10}, {"af23", 22},
        {"af31", 26}, {"af43", 38}, {"va", 44}, {"EF", 46},   {"cs7", 56}};
    for (const auto& [name, dscp] : known)
        EXPECT_EQ(parse_dscp("dscp", name), dscp) << name;
    EXPECT_THROW(parse_dscp("dscp", "af51"), Error);
    EXPECT_THROW(parse_dscp("dscp", "af14"), Error);
}

TEST(Mark, OnlyCongestionNeedsForce) {
    for (int tos = -1; tos < 256; tos++) {
        Warnings warnings;
        bool refused = false;
        try {
            check_mark("tos", {tos}, false, warnings);
        } catch (const Error&) {
            refused = true;
        }
        EXPECT_EQ(refused, tos % 4 == 3) << tos;
        EXPECT_TRUE(warnings.empty() || (tos < 64 && tos != 32)) << tos;
    }
}

TEST(Value, QuantitiesNeverWrap) {
    EXPECT_EQ(parse_quantity("n", "16777215Ti"), UINT64_MAX - (1ULL << 40) + 1);
    EXPECT_THROW(parse_quantity("n", "16777216Ti"), Error);
    EXPECT_THROW(parse_quantity("n", "18446744073709551616"), Error);
    EXPECT_THROW(parse_quantity("n", "-1"), Error);
}

}  // namespace
}  // namespace nvmeqos
