// SPDX-License-Identifier: GPL-2.0
// Each test breaks one thing on a correct machine, and expects that finding alone.
#include "model/doctor/doctor.h"

#include <gtest/gtest.h>

namespace nvmeqos {
namespace {

class Doctor : public testing::Test {
protected:
    // A target whose port sends DSCP 26 on a NIC that gives it priority 3, with PFC.
    Doctor() {
        machine.state.modules = {.configfs = true, .nvmet = true, .target = true};
        machine.state.ports = {
            {.id = 1, .has_nvmet = true, .trtype = "rdma", .traddr = "192.0.2.2", .tos = {104}}};
        machine.devices = {{.name = "mlx5_0", .ports = {{.netdevs = {"eth0"}}}}};
        const Dcb dcb{.settings = {{"dscp-prio 26", {3}}, {kPrioPfc, {0, 0, 0, 1, 0, 0, 0, 0}}}};
        machine.netdevs = {{.name = "eth0", .addresses = {*to_address("192.0.2.2")}, .dcb = dcb}};
    }

    Port& port() { return machine.state.ports[0]; }
    NicSettings& nic() { return machine.netdevs[0].dcb->settings; }

    // Moves the address and the RDMA device to an interface above the one that has them.
    void stack(Netdev netdev) {
        std::swap(netdev.addresses, machine.netdevs.back().addresses);
        netdev.lowers.push_back(machine.netdevs.back().name);
        machine.devices[0].ports[0].netdevs = {netdev.name};
        machine.netdevs.push_back(netdev);
    }

    void become_host(Mark mark) {
        machine.state = {.modules = {.configfs = true, .host = true},
                         .controllers = {{.name = "nvme0", .traddr = "192.0.2.9", .tos = mark}}};
        machine.sources["192.0.2.9"] = *to_address("192.0.2.2");
    }

    void add_queue(int tos, const std::string& class_name = "") {
        machine.state.queues.push_back({.target = true,
                                        .qid = 1,
                                        .depth = 128,
                                        .portid = 1,
                                        .class_name = class_name,
                                        .device = "mlx5_0",
                                        .tos_asked = {tos},
                                        .tos_qp = {tos},
                                        .tos_peer = {tos}});
    }

    std::string found() const {
        Strings checks;
        for (const Finding& finding : diagnose(machine).findings)
            checks.push_back(finding.check);
        return join(checks, " ");
    }

    void expect(const std::string& check, const std::string& cause,
                const std::string& command) const {
        ASSERT_EQ(found(), check);
        EXPECT_TRUE(contains(check_names(), check));
        const Finding finding = diagnose(machine).findings[0];
        EXPECT_TRUE(contains(finding.cause, cause)) << finding.cause;
        EXPECT_TRUE(contains(finding.command, command)) << finding.command;
    }

    Machine machine;
};

TEST_F(Doctor, FollowsASoundMarkToItsPriority) {
    EXPECT_EQ(found(), "");
    EXPECT_EQ(join(diagnose(machine).traces.at(0).steps, "|"),
              "mlx5_0 (RoCE)|eth0|priority 3, PFC on");
    port().traddr = "0.0.0.0";
    EXPECT_EQ(diagnose(machine).traces.size(), 1U);
}

TEST_F(Doctor, StockModules) {
    machine.state.modules.stock_target = true;
    expect("stock-module", "a port's tos does nothing", "rmmod nvmet-rdma");
    become_host({});
    machine.state.controllers[0].tos.reset();
    expect("stock-module", "rules and retag do nothing", "rmmod nvme-rdma");
}

TEST_F(Doctor, FallbackGivesItsCauseInPlaceOfTheAdviceToSwap) {
    machine.host_fallback = machine.target_fallback = {"no source", "install it", "apt-get"};
    EXPECT_EQ(found(), "") << "ours is loaded, whatever became of its file";
    machine.state.modules = {.configfs = true, .nvmet = true, .stock_target = true};
    expect("fallback", "marks and classes are off, and the stock nvmet-rdma serves: no source",
           "apt-get");
    become_host({});
    machine.state.modules = {.stock_host = true};
    machine.state.controllers[0].tos.reset();
    expect("fallback", "the stock nvme-rdma serves: no source", "apt-get");
    machine.state = {};
    EXPECT_EQ(found(), "fallback fallback");
}

TEST_F(Doctor, NoModule) {
    machine.state = {.modules = {.nvmet = true}};
    expect("no-module", "no QoS module serves", "modprobe nvmeqos-target");
}

TEST_F(Doctor, SiwIgnoresMarksButOtherIwarpDoesNot) {
    machine.devices[0].ports[0].fabric = Fabric::Iwarp;
    EXPECT_EQ(found(), "");
    machine.devices[0].driver = "siw";
    expect("transport", "siw, which ignores the mark", "type rxe netdev eth0");
    port().tos = {};
    EXPECT_EQ(found(), "");
}

TEST_F(Doctor, OnInfiniBandOnlyTheHostCanMark) {
    machine.devices[0].ports[0].fabric = Fabric::InfiniBand;
    expect("transport", "the host's path record", "retag nvmeN --tos 104");
    become_host({104});
    EXPECT_EQ(found(), "");
}

TEST_F(Doctor, TrustInVlanPriority) {
    nic().erase("dscp-prio 26");
    expect("trust-pcp", "the traffic is untagged", "dev eth0 dscp-prio 26:3");
    stack({.name = "eth0.5", .kind = "vlan"});
    expect("trust-pcp", "eth0.5 tags the traffic with 0", "dev eth0 ");
    machine.netdevs[1].egress_map = {{2, 3}};  // the CM makes socket priority 2 of tos 104
    EXPECT_EQ(found(), "");
    machine.devices[0].soft = true;
    EXPECT_EQ(found(), "trust-pcp");
}

TEST_F(Doctor, WhoChoosesAReplysVlanPriority) {
    nic().erase("dscp-prio 26");
    stack({.name = "eth0.5", .kind = "vlan", .egress_map = {{2, 4}}});
    expect("no-pfc", "priority 4", "");
    port().tos = {};
    add_queue(104);
    EXPECT_EQ(found(), "");
    EXPECT_EQ(diagnose(machine).traces.back().steps.back(),
              "the priority that the host's VLAN gave");
    machine.devices[0].driver = "ice";
    expect("no-pfc", "priority 4", "");
    machine.devices[0].driver = "bnxt_en";
    expect("trust-pcp", "bnxt_re leaves that to the firmware", "dscp-prio 26:3");
}

TEST_F(Doctor, OldBnxtMisreadsTheMarkUnlessAQueueShowsOtherwise) {
    machine.devices[0].driver = "bnxt_en";
    machine.kernel = "7.3.8+deb13-amd64";
    EXPECT_EQ(found(), "");
    machine.kernel = "6.12.9";
    expect("device-overrides", "does not send tos 104 as DSCP 26", "");
    add_queue(104);
    EXPECT_EQ(found(), "");
    machine.state.queues[0].qp_misread = true;
    EXPECT_EQ(found(), "device-overrides");
}

TEST_F(Doctor, IrdmaOnIwarpDoesNotKeepToThePortsMark) {
    machine.devices[0].driver = "ice";
    EXPECT_EQ(found(), "");
    machine.devices[0].ports[0].fabric = Fabric::Iwarp;
    expect("transport", "the larger of the port's mark and the host's", "retag nvmeN --tos 104");
}

TEST_F(Doctor, AnnouncementsNeedMulticast) {
    port().announce = "239.255.44.20";
    EXPECT_EQ(found(), "");
    machine.devices[0].driver = "hns3";
    expect("no-multicast", "(hns) cannot join", "port set 1 --announce ''");
}

TEST_F(Doctor, OthersWhoSetDcbOrTheMark) {
    machine.lldpad = true;
    expect("dcbx-owner", "lldpad is running", "lldpad.service");
    machine.lldpad = false;
    machine.netdevs[0].dcb->driver = "ice";
    machine.netdevs[0].dcb->firmware_managed = true;
    expect("dcbx-owner", "firmware negotiates", "--set-priv-flags eth0 fw-lldp-agent off");
    machine.netdevs[0].dcb->firmware_managed = false;
    machine.netdevs[0].dcb->driver = "cxgb4";
    expect("no-dscp", "cxgb4, refuses DSCP entries", "");
    machine.netdevs[0].dcb->driver = "";
    machine.devices[0].ports[0].forced_class = "Global tclass=106";
    expect("device-overrides", "Global tclass=106", "mlx5_0/tc/1/traffic_class");
}

TEST_F(Doctor, PriorityWithoutPfc) {
    nic()["dscp-prio 26"] = {4};
    expect("no-pfc", "DSCP 26 maps to priority 4", "dev eth0 prio-pfc 4:on");
    port().tos = {96};
    expect("dscp-unmapped", "DSCP 24", "dscp-prio 24:3");
}

TEST_F(Doctor, VxlanWithoutInherit) {
    stack({.name = "vx0", .kind = "vxlan", .tunnel_tos = 0});
    stack({.name = "br0", .kind = "bridge"});
    expect("tunnel-tos", "DSCP 0 on the outer header", "ip link set vx0 type vxlan tos inherit");
    machine.netdevs[1].tunnel_tos = kTosInherit;
    machine.netdevs[0].lowers = {"br0"};  // a cycle of interfaces must not hang
    EXPECT_EQ(found(), "");
}

TEST_F(Doctor, DefaultRoceTos) {
    machine.devices[0].ports[0].default_tos = 106;
    EXPECT_EQ(found(), "");
    port().tos = {};
    expect("default-tos", "a target does not use", "port set 1 --tos 106");
    become_host({});
    expect("default-tos", "\"not set\" is not 0", "rdma_cm/mlx5_0/ports/1/default_roce_tos");
    become_host({0});
    EXPECT_EQ(found(), "");
}

TEST_F(Doctor, ClassThatNothingIsIn) {
    machine.state.classes = {
        {.name = "default"}, {.name = "gold", .dscp = 26}, {.name = "bulk", .dscp = 8}};
    nic()["dscp-prio 8"] = {3};
    expect("class-unused", "matches no port and no live queue", "--tos-policy fallback");
    port().tos_policy = "fallback";
    expect("class-unused", "DSCP 8 (CS1)", "retag nvmeN --dscp 8");
    add_queue(32);
    EXPECT_EQ(found(), "");
    machine.state.classes[2].dscp = -1;
    expect("class-unused", "neither a DSCP nor hosts", "class set bulk");
    machine.state.classes[2].hosts = {"nqn.2014-08.org.example:host"};
    EXPECT_EQ(found(), "");
}

TEST_F(Doctor, CeilingThatOutlastsTheTimeout) {
    machine.state.classes = {{.name = "a b", .dscp = 26, .max_iops = 4}};
    expect("ceiling-timeout", "take 32 s", "class set 'a b' --max-iops 9");
    machine.state.classes[0].max_iops = 5;
    EXPECT_EQ(found(), "");
    add_queue(104, "a b");
    add_queue(104, "a b");
    expect("ceiling-timeout", "256 commands", "--max-iops 18");
    machine.host_timeout = 60;
    EXPECT_EQ(found(), "");
    machine.state.classes[0].max_write_bps = 1 << 20;
    expect("ceiling-timeout", "take 256 s", "--max-write-bps");
}

TEST_F(Doctor, QueuesThatDoNotHaveThePortsMark) {
    add_queue(0);
    expect("stale-queues", "keep the old mark", "nvme reset");
    machine.state.queues[0].tos_asked = {104};
    expect("device-overrides", "the QP has DSCP 0", "");
}

TEST_F(Doctor, MarksThatLeadNowhere) {
    port().tos = {107};
    expect("ecn-congested", "tos 107", "port set 1 --dscp 26");
    port().tos = {104};
    machine.devices.clear();
    expect("no-path", "eth0 has no RDMA device", "rdma link add rxe0 type rxe netdev eth0");
    port().traddr = "192.0.2.7";
    expect("no-path", "on no interface", "");
    port().trtype = "tcp";
    expect("no-port", "not rdma", "port remove 1");
}

}  // namespace
}  // namespace nvmeqos
