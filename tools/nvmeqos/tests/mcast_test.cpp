// SPDX-License-Identifier: GPL-2.0
// Announcements as they come off the wire, the list of ports, and the check of a partition.
#include <gtest/gtest.h>

#include "dice.h"
#include "model/multicast/announcement.h"
#include "model/multicast/mcast_group.h"

namespace nvmeqos {
namespace {

std::string from_hex(const std::string& hex) {
    const std::string digits = join(split(hex, " "), "");
    std::string bytes;
    for (size_t at = 0; at < digits.size(); at += 2)
        bytes += static_cast<char>(std::stoi(digits.substr(at, 2), nullptr, 16));
    return bytes;
}

// The example in Documentation/announcements.md, with other bytes from an offset on.
std::string datagram(size_t offset = 0, const std::string& hex = "") {
    std::string bytes = from_hex("4e514f53 01 01 0003 0011 0007 1144 60 02 c0000202");
    bytes.resize(32);
    return bytes.replace(offset, from_hex(hex).size(), from_hex(hex));
}

std::string line_of(const std::string& bytes, const std::string& interface = "eth0") {
    const Decoded decoded = decode_announcement(bytes, interface);
    return decoded.announcement ? connect_line(*decoded.announcement) : decoded.refusal;
}

std::string on_service(size_t service) {
    std::string bytes = datagram();
    bytes[12] = static_cast<char>(service >> 8);
    bytes[13] = static_cast<char>(service);
    return bytes;
}

TEST(Announcement, TheExampleDecodes) {
    const Announcement port = decode_announcement(datagram(), "eth0").announcement.value();
    EXPECT_EQ(port.portid, 7);
    EXPECT_EQ(port.lifetime, 17);
    EXPECT_EQ(port.policy, "require");
    EXPECT_EQ(connect_line(port), "nvme connect-all -t rdma -a 192.0.2.2 -s 4420 --tos 96");
}

TEST(Announcement, TheLineCarriesTheRightMark) {
    EXPECT_TRUE(line_of(datagram(6, "0002")).ends_with("-s 4420"));
    EXPECT_TRUE(line_of(datagram(14, "00")).ends_with("--tos 0"));
    EXPECT_TRUE(line_of(datagram(14, "6a")).ends_with("--tos 106"));
    EXPECT_TRUE(line_of(datagram(14, "6b")).ends_with("--tos 104"));
}

TEST(Announcement, ALinkLocalAddressGetsItsInterfaceAsOneWord) {
    std::string bytes = datagram(16, "fe800000 00000000 00000000 00000001");
    bytes[5] = 2;
    EXPECT_TRUE(contains(line_of(bytes, "a;b"), " -a 'fe80::1%a;b' "));
}

TEST(Announcement, EachRefusalNamesItsCause) {
    const std::vector<std::pair<std::string, std::string>> cases = {
        {"", "not an announcement"},
        {datagram(3, "54"), "not an announcement"},
        {datagram(4, "02"), "unknown version"},
        {datagram(5, "03"), "unknown address family"},
        {datagram(6, "0007"), "unknown fields"},
        {datagram(6, "8003") + "more", "unknown fields"},
        {datagram().substr(0, 31), "wrong length"},
        {datagram() + '\0', "wrong length"},
        {datagram(12, "0000"), "no address to connect to"},
        {datagram(15, "03"), "unknown policy"},
        {datagram(16, "00000000 01"), "no address to connect to"},
        {datagram(16, "7f"), "no address to connect to"},
        {datagram(16, "ef"), "no address to connect to"}};
    for (const auto& [bytes, refusal] : cases)
        EXPECT_EQ(line_of(bytes), refusal);
}

TEST(Announcement, AnyBytesGiveARefusalOrAHarmlessLine) {
    Dice dice(1);
    HeardPorts heard;
    size_t accepted = 0;
    for (int round = 0; round < 20000; round++) {
        std::string bytes = datagram();
        for (size_t n = dice.below(6); n > 0; n--)
            bytes[dice.below(bytes.size())] = static_cast<char>(dice.below(256));
        bytes.resize(dice.often() ? bytes.size() : dice.below(64));
        heard.receive(bytes, "eth0", 0);
        const Decoded decoded = decode_announcement(bytes, "eth0");
        ASSERT_NE(decoded.announcement.has_value(), !decoded.refusal.empty());
        if (!decoded.announcement)
            continue;
        accepted++;
        ASSERT_EQ(line_of(bytes).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789 -.:%"),
                  std::string::npos);
    }
    EXPECT_GT(accepted, 5000U);
    EXPECT_EQ(heard.ports().size(), HeardPorts::kMaxPorts);
    EXPECT_LE(heard.ignored().size(), 8U);
}

TEST(HeardPorts, OnlyAChangeIsNews) {
    HeardPorts heard;
    EXPECT_TRUE(heard.receive(datagram(), "eth0", 0));
    EXPECT_FALSE(heard.receive(datagram(), "eth0", 5));
    EXPECT_STREQ(heard.ports().at(0).state(21.9), "live");
    EXPECT_STREQ(heard.ports().at(0).state(22), "silent");
    EXPECT_TRUE(heard.receive(datagram(), "eth0", 30));
    EXPECT_TRUE(heard.receive(datagram(8, "0000"), "eth0", 31));
    EXPECT_STREQ(heard.ports().at(0).state(31), "withdrawn");
    EXPECT_TRUE(heard.receive(datagram(), "eth0", 32));
    EXPECT_TRUE(heard.receive(datagram(14, "20"), "eth0", 33));
    EXPECT_TRUE(heard.receive(datagram(14, "20 01"), "eth0", 34));
    EXPECT_EQ(heard.ports().size(), 1U);
    heard.receive(datagram(8, "ffff"), "eth0", 100);
    EXPECT_STREQ(heard.ports().at(0).state(400), "silent");
}

TEST(HeardPorts, AFloodPushesOutNoLivePort) {
    HeardPorts heard;
    heard.receive(datagram(), "eth0", 0);
    for (size_t service = 1; service < 2000; service++)
        heard.receive(on_service(service), "eth0", 1);
    EXPECT_EQ(heard.ports().size(), HeardPorts::kMaxPorts);
    EXPECT_EQ(heard.ports().back().last.service, 4420);
    EXPECT_EQ(heard.ignored().at("the list is full"), 2000 - HeardPorts::kMaxPorts);
    EXPECT_TRUE(heard.receive(datagram(8, "0000"), "eth0", 2));
    EXPECT_TRUE(heard.receive(on_service(5000), "eth0", 3));
    EXPECT_EQ(heard.ports().size(), HeardPorts::kMaxPorts);
}

constexpr const char* kBroadcast = "ff12401b 80010000 00000000 ffffffff";
constexpr const char* kGroup = "ff12401b 80010000 00000000 0fff2c14";

// An MCMemberRecord of 56 bytes, with other bytes from an offset on.
std::string record(const std::string& mgid, size_t offset = 0, const std::string& hex = "") {
    std::string bytes = from_hex(mgid) + std::string(16, '\0') +
                        from_hex("00000b1b c001 83 00 8001 83 92 00000000 21 000000 00000000");
    return bytes.replace(offset, from_hex(hex).size(), from_hex(hex));
}

std::string findings(const std::string& table) {
    Strings found;
    for (const CheckedGroup& entry : check_partition(1, parse_mcast_groups(table, 56))) {
        for (const GroupDifference& item : entry.differences)
            found.push_back(join({entry.group.ipv4(), item.field, item.value, item.expected}, "|"));
    }
    return join(found, " ");
}

TEST(McastCheck, EachFieldOfTheMaskIsCompared) {
    const std::vector<std::tuple<size_t, std::string, std::string>> cases = {
        {38, "84", "mtu|2048|1024"},
        {42, "90", "rate|100 Gb/s|10 Gb/s"},
        {47, "01", "hop_limit|1|0"},
        {32, "01234567", "qkey|0x1234567|0xb1b"},
        {44, "30", "sl|3|0"},
        {39, "60", "traffic_class|96|0"},
        {46, "05", "flow_label|5|0"},
        {38, "bf", "mtu|code 63|1024"},
        {42, "bf", "rate|code 63|10 Gb/s"}};
    for (const auto& [offset, hex, finding] : cases)
        EXPECT_EQ(findings(record(kBroadcast) + record(kGroup, offset, hex)),
                  "239.255.44.20|" + finding);
}

TEST(McastCheck, OnlyWhatIpoibWouldJoinCounts) {
    const std::string broadcast = record(kBroadcast);
    EXPECT_EQ(findings(broadcast + record(kGroup, 36, "c002 03")), "");  // LID and selector
    EXPECT_EQ(findings(broadcast + record("ff124001 80010000 00000000 0fff2c14", 38, "84")), "");
    EXPECT_EQ(findings(broadcast + record("ff15401b 80010000 00000000 0fff2c14", 38, "84")), "");
    EXPECT_EQ(findings(broadcast + record(kGroup, 38, "84 00 8002")), "");
    EXPECT_EQ(findings(record(kGroup, 38, "84")), "");
    EXPECT_EQ(findings(broadcast + record("ff12601b 80010000 00000000 00000001", 38, "84")),
              "|mtu|2048|1024");
}

TEST(McastCheck, ATableOfAnyLengthAndStrideIsSafe) {
    const std::string table = record(kBroadcast) + record(kGroup) + record(kGroup);
    for (size_t length = 0; length <= table.size(); length++)
        ASSERT_EQ(parse_mcast_groups(table.substr(0, length), 56).size(),
                  size_t{length >= 52} + size_t{length >= 108});
    EXPECT_TRUE(parse_mcast_groups(table, 0).empty());
    EXPECT_EQ(parse_mcast_groups(table, 8 * size_t{0xffff}).size(), 1U);
    EXPECT_THROW(parse_mcast_groups(table, 48), Error);
}

}  // namespace
}  // namespace nvmeqos
