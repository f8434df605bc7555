// SPDX-License-Identifier: GPL-2.0
#include "model/rdma/drivers.h"

namespace nvmeqos {

const std::vector<Driver>& known_drivers() {
    static const Strings irdma_sent = {"hw_counters/ip4OutPkts", "hw_counters/ip6OutPkts"};
    static const std::vector<Driver> drivers = {
        {.name = "mlx5",
         .nics = {"mlx5_core"},
         .sniffer = true,
         .sent_by_priority = "tx_prioN_packets",
         .deleted_dscp_gets_0 = true,
         .drops_link = {"prio-pfc"}},
        {.name = "mlx4",
         .nics = {"mlx4_core", "mlx4_en"},
         .sniffer = true,
         .sent_by_priority = "tx_prio_N_packets",
         .dscp_table = DscpTable::Unused},
        {.name = "bnxt_re",
         .nics = {"bnxt_en"},
         .report = QpReport::DscpOrWholeByte,
         .vlan_priority = VlanPriority::Firmware,
         .multicast = false,
         .sent = {"hw_counters/tx_pkts"},
         .sent_by_priority = "tx_packets_priN",
         .drops_link = {"prio-tc"}},
        {.name = "irdma",
         .nics = {"ice"},
         .report = QpReport::Nothing,
         .iwarp = IwarpMark::LargerOrHostMark,
         .vlan_priority = VlanPriority::Mark,
         .sent = irdma_sent,
         .dscp_table = DscpTable::TiesTcToPriority,
         .drops_link = {"dscp-prio", "prio-pfc", "prio-tc", "tc-bw", "tc-tsa"},
         .take_dcbx = "ethtool --set-priv-flags DEV fw-lldp-agent off"},
        {.name = "irdma",
         .nics = {"i40e"},
         .report = QpReport::Nothing,
         .iwarp = IwarpMark::LargerOrHostMark,
         .vlan_priority = VlanPriority::Mark,
         .multicast = false,
         .sent = irdma_sent,
         .dscp_table = DscpTable::Unused,
         .take_dcbx = "ethtool --set-priv-flags DEV disable-fw-lldp on"},
        {.name = "hns",
         .nics = {"hns3"},
         .report = QpReport::Dscp,
         .multicast = false,
         .sent = {"hw_counters/tx_pkt"},
         .drops_link = {"prio-pfc", "prio-tc", "tc-tsa"}},
        {.name = "qedr",
         .nics = {"qede"},
         .vlan_priority = VlanPriority::Firmware,
         .multicast = false,
         .sent = {},
         .dscp_table = DscpTable::Refused},
        {.name = "iw_cxgb4",
         .nics = {"cxgb4"},
         .report = QpReport::Nothing,
         .vlan_priority = VlanPriority::Mark,
         .multicast = false,
         .sent = {},
         .dscp_table = DscpTable::Refused},
        {.name = "rxe",
         .nics = {"rxe"},
         .vlan_priority = VlanPriority::Zero,
         .sent = {"hw_counters/sent_pkts"}},
        {.name = "siw",
         .nics = {"siw"},
         .report = QpReport::Nothing,
         .iwarp = IwarpMark::None,
         .vlan_priority = VlanPriority::Zero,
         .multicast = false,
         .sent = {}},
    };
    return drivers;
}

const Driver& driver_named(const std::string& nic) {
    static const Driver unknown;
    for (const Driver& driver : known_drivers()) {
        if (contains(driver.nics, nic))
            return driver;
    }
    return unknown;
}

QpMark read_qp_report(const Driver& driver, Mark asked, Mark reported) {
    if (driver.report == QpReport::Nothing)
        return {.caveat = driver.name + " does not report a QP's mark"};
    if (driver.report == QpReport::Byte || !reported.is_set() || reported.tos == 0)
        return {reported};
    const bool echoes = reported == asked || reported.tos > 63;
    if (driver.report == QpReport::Dscp)  // RoCE v1 has no DSCP, and reports the whole byte
        return {echoes ? reported : Mark::from_dscp(reported.tos)};
    if (echoes)
        return {.caveat = driver.name +
                          " of Linux 6.12 and older gives the whole byte to the firmware as the "
                          "DSCP, and reports that byte",
                .misread = true};
    if (!asked.is_set())
        return {.caveat = driver.name + " reports either the byte or the DSCP"};
    return {Mark::from_dscp(reported.tos)};
}

}  // namespace nvmeqos
