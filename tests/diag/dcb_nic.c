// SPDX-License-Identifier: GPL-2.0
/*
 * For tests only: the interface dcb0, which sends nothing and keeps IEEE DCB
 * settings. The kernel's dcbnl does the rest, the application table included.
 * As "mlx5_core" or "ice" it refuses and rewrites what that driver does.
 */
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <net/dsfield.h>

#include "dcb_nic.h"

#define TRAFFIC_CLASSES	4

static char *driver = "dcb-nic";
module_param(driver, charp, 0444);
MODULE_PARM_DESC(driver, "The name that it gives to ethtool, and so its personality");

static bool refuse_pfc;
module_param(refuse_pfc, bool, 0644);
MODULE_PARM_DESC(refuse_pfc, "Fail every change to PFC");

static bool ignore_pfc;
module_param(ignore_pfc, bool, 0644);
MODULE_PARM_DESC(ignore_pfc, "Accept every change to PFC, and make none");

struct nic_state nic_state = {
	.ets.ets_cap	= TRAFFIC_CLASSES,
	.pfc.pfc_cap	= TRAFFIC_CLASSES,
	.dcbx		= DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE,
};

module_param_named(dcbx, nic_state.dcbx, byte, 0644);
MODULE_PARM_DESC(dcbx, "The DCBX mode, as the firmware would set it");

module_param_named(link_drops, nic_state.link_drops, uint, 0644);
MODULE_PARM_DESC(link_drops, "How often the real driver would have dropped the link");

static atomic64_t sent_by_priority[IEEE_8021QAZ_MAX_TCS];
static struct net_device *nic;

static int nic_get_ets(struct net_device *dev, struct ieee_ets *out)
{
	*out = nic_state.ets;
	return 0;
}

/* As strict as real drivers: classes that exist, and shares that make a whole. */
static int nic_set_ets(struct net_device *dev, struct ieee_ets *in)
{
	unsigned int percent = 0;
	bool shared = false;

	for (int i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		if (in->prio_tc[i] >= nic_state.ets.ets_cap)
			return -EINVAL;
		if (in->tc_tsa[i] == IEEE_8021QAZ_TSA_ETS) {
			shared = true;
			percent += in->tc_tx_bw[i];
		}
	}
	if (shared && percent != 100)
		return -EINVAL;
	in->ets_cap = nic_state.ets.ets_cap;
	nic_state.ets = *in;
	return 0;
}

static int nic_get_pfc(struct net_device *dev, struct ieee_pfc *out)
{
	*out = nic_state.pfc;
	return 0;
}

static int nic_set_pfc(struct net_device *dev, struct ieee_pfc *in)
{
	if (READ_ONCE(refuse_pfc))
		return -EIO;
	if (!READ_ONCE(ignore_pfc))
		nic_state.pfc.pfc_en = in->pfc_en;
	return 0;
}

static u8 nic_get_dcbx(struct net_device *dev)
{
	return nic_state.dcbx;
}

static u8 nic_set_dcbx(struct net_device *dev, u8 mode)
{
	nic_state.dcbx = mode;
	return 0;
}

static struct dcbnl_rtnl_ops nic_dcb_ops = {
	.ieee_getets	= nic_get_ets,
	.ieee_setets	= nic_set_ets,
	.ieee_getpfc	= nic_get_pfc,
	.ieee_setpfc	= nic_set_pfc,
	.getdcbx	= nic_get_dcbx,
	.setdcbx	= nic_set_dcbx,
};

static void nic_get_driver(struct net_device *dev, struct ethtool_drvinfo *info)
{
	strscpy(info->driver, driver, sizeof(info->driver));
}

static int nic_count_strings(struct net_device *dev, int set)
{
	return set == ETH_SS_STATS ? ARRAY_SIZE(sent_by_priority) : -EOPNOTSUPP;
}

static void nic_get_strings(struct net_device *dev, u32 set, u8 *names)
{
	for (int i = 0; i < ARRAY_SIZE(sent_by_priority); i++)
		ethtool_sprintf(&names, "tx_prio%d_packets", i);
}

static void nic_get_stats(struct net_device *dev, struct ethtool_stats *stats, u64 *values)
{
	for (int i = 0; i < ARRAY_SIZE(sent_by_priority); i++)
		values[i] = atomic64_read(&sent_by_priority[i]);
}

static const struct ethtool_ops nic_ethtool_ops = {
	.get_drvinfo		= nic_get_driver,
	.get_sset_count		= nic_count_strings,
	.get_strings		= nic_get_strings,
	.get_ethtool_stats	= nic_get_stats,
};

static netdev_tx_t nic_transmit(struct sk_buff *skb, struct net_device *dev)
{
	u8 dscp = skb->protocol == htons(ETH_P_IP) ? ipv4_get_dsfield(ip_hdr(skb)) >> 2 : 0;

	atomic64_inc(&sent_by_priority[READ_ONCE(nic_state.dscp_prio[dscp])]);
	DEV_STATS_INC(dev, tx_packets);
	dev_consume_skb_any(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops nic_ops = {
	.ndo_start_xmit	= nic_transmit,
};

static int __init nic_init(void)
{
	int err;

	if (!strcmp(driver, "mlx5_core"))
		nic_become_mlx5(&nic_dcb_ops);
	else if (!strcmp(driver, "ice"))
		nic_become_ice(&nic_dcb_ops);

	nic = alloc_netdev(0, "dcb%d", NET_NAME_ENUM, ether_setup);
	if (!nic)
		return -ENOMEM;
	nic->netdev_ops = &nic_ops;
	nic->dcbnl_ops = &nic_dcb_ops;
	nic->ethtool_ops = &nic_ethtool_ops;
	eth_hw_addr_random(nic);

	err = register_netdev(nic);
	if (err)
		free_netdev(nic);
	return err;
}
module_init(nic_init);

static void __exit nic_exit(void)
{
	unregister_netdev(nic);
	free_netdev(nic);
}
module_exit(nic_exit);

MODULE_DESCRIPTION("A network interface with DCB, for the tests of nvmeqos");
MODULE_LICENSE("GPL");
