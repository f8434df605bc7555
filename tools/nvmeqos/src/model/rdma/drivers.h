// SPDX-License-Identifier: GPL-2.0
// What each vendor's drivers do with marks and DCB, as read from Linux's source.
// Documentation/nics.md has the same table, and a test holds the two together.
#pragma once

#include "model/base/mark.h"
#include "model/base/text.h"

namespace nvmeqos {

// What a query of a RoCE QP gives as its traffic class.
enum class QpReport {
    Byte,
    Dscp,
    Nothing,
    // The DSCP, except that up to Linux 6.12 the driver gives the whole byte to firmware that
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
    // The mark, through the VLAN's egress map. A target that mirrors a host's mark keeps the
    // service level that the host chose.
    ServiceLevel,
    Mark,  // the same, but always through this machine's map
    Firmware,
    Zero,
};

// What the NIC's driver does with a DSCP entry in the DCB application table.
enum class DscpTable {
    Used,
    // The first entry resets ETS and ties each priority to the traffic class of its number. The
    // last to go resets ETS and PFC. A DSCP that has an entry gets no second one.
    TiesTcToPriority,
    Refused,
    Unused,  // kept, but never given to the hardware as a DSCP
};

struct Driver {
    std::string name;  // of the RDMA driver; empty if the table lacks it
    Strings nics;      // the names that sysfs and ethtool give to the driver below
    QpReport report = QpReport::Byte;
    IwarpMark iwarp = IwarpMark::PortMark;
    VlanPriority vlan_priority = VlanPriority::ServiceLevel;
    bool multicast = true;
    bool sniffer = false;  // libpcap can capture from the RDMA device
    // Files in the port's sysfs directory that add up to the RDMA packets sent.
    Strings sent = {"counters/port_xmit_packets"};
    std::string sent_by_priority;  // an ethtool statistic, with N for the priority
    DscpTable dscp_table = DscpTable::Used;
    bool deleted_dscp_gets_0 = false;  // and not the priority that it had before its entry
    Strings drops_link;                // the DCB settings whose change takes the link down
    // The command that takes DCBX from the firmware, with DEV for the interface.
    std::string take_dcbx = "dcb dcbx set dev DEV host ieee";
};

const std::vector<Driver>& known_drivers();
// One that is not in the table is taken to do what the interfaces say.
const Driver& driver_named(const std::string& nic);

struct QpMark {
    Mark mark;             // not set where the report says nothing about the wire
    std::string caveat;    // why not
    bool misread = false;  // the report shows that the NIC sends another DSCP
};

QpMark read_qp_report(const Driver& driver, Mark asked, Mark reported);

}  // namespace nvmeqos
