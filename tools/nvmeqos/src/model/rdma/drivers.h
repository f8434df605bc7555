// SPDX-License-Identifier: GPL-2.0
// Describes how each vendor's drivers handle marks and DCB, as read from Linux's source.
// Documentation/nics.md has the same table, and a test checks that the two agree.
#pragma once

#include "model/base/mark.h"
#include "model/base/text.h"

namespace nvmeqos {

// Says what querying a RoCE QP returns as its traffic class.
enum class QpReport {
    Byte,
    Dscp,
    Nothing,
    // The driver reports the DSCP. But up to Linux 6.12 it passes the whole byte to firmware that
    // expects a DSCP, and reports that byte.
    DscpOrWholeByte,
};

// What the accepting side of an iWARP connection sends when its port has a mark.
enum class IwarpMark {
    PortMark,
    LargerOrHostMark,  // the larger of the two marks, or the host's while the NIC trusts DSCP
    None,
};

// Where the priority in a packet's VLAN tag comes from.
enum class VlanPriority {
    // The mark is mapped through the VLAN's egress map. A target that mirrors a host's mark keeps
    // the service level that the host chose.
    ServiceLevel,
    Mark,  // the same, but always through this machine's egress map
    Firmware,
    Zero,
};

// What the NIC's driver does with a DSCP entry in the DCB application table.
enum class DscpTable {
    Used,
    // Adding the first entry resets ETS and ties each priority to the traffic class with the same
    // number. Deleting the last entry resets ETS and PFC. A DSCP can have only one entry.
    TiesTcToPriority,
    Refused,
    Unused,  // stored, but never programmed into the hardware
};

struct Driver {
    std::string name;  // of the RDMA driver; empty if the table lacks it
    Strings nics;      // the NIC driver's names in sysfs and ethtool
    QpReport report = QpReport::Byte;
    IwarpMark iwarp = IwarpMark::PortMark;
    VlanPriority vlan_priority = VlanPriority::ServiceLevel;
    bool multicast = true;
    bool sniffer = false;  // libpcap can capture from the RDMA device
    // Files in the port's sysfs directory that add up to the RDMA packets sent.
    Strings sent = {"counters/port_xmit_packets"};
    std::string sent_by_priority;  // an ethtool statistic, with N for the priority
    DscpTable dscp_table = DscpTable::Used;
    // Deleting a DSCP's entry gives it priority 0, and not the priority that it had before.
    bool deleted_dscp_gets_0 = false;
    Strings drops_link;  // the DCB settings whose change takes the link down
    // This command moves DCBX from the firmware to the host. DEV stands for the interface.
    std::string take_dcbx = "dcb dcbx set dev DEV host ieee";
};

const std::vector<Driver>& known_drivers();
// A driver that is not in the table is assumed to follow the kernel's interfaces.
const Driver& driver_named(const std::string& nic);

struct QpMark {
    Mark mark;             // not set if the report does not show what is on the wire
    std::string caveat;    // why `mark` is not set
    bool misread = false;  // the report shows that the NIC sends another DSCP
};

QpMark read_qp_report(const Driver& driver, Mark asked, Mark reported);

}  // namespace nvmeqos
