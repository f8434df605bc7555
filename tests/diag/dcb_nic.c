// SPDX-License-Identifier: GPL-2.0
/*
 * For tests only: the interface dcb0, which sends nothing and keeps IEEE DCB
 * settings. The kernel's dcbnl does the rest, the application table included.
 */
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/dcbnl.h>

#define TRAFFIC_CLASSES	4

static bool refuse_pfc;
module_param(refuse_pfc, bool, 0644);
MODULE_PARM_DESC(refuse_pfc, "Fail every change to PFC");

static bool ignore_pfc;
module_param(ignore_pfc, bool, 0644);
MODULE_PARM_DESC(ignore_pfc, "Accept every change to PFC, and make none");

/* RTNL protects these. */
static struct ieee_ets ets;
static struct ieee_pfc pfc;
static u8 dcbx = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE;

static struct net_device *nic;

static int nic_get_ets(struct net_device *dev, struct ieee_ets *out)
{
	*out = ets;
	out->ets_cap = TRAFFIC_CLASSES;
	return 0;
}

/* As strict as real drivers: classes that exist, and shares that make a whole. */
static int nic_set_ets(struct net_device *dev, struct ieee_ets *in)
{
	unsigned int percent = 0;
	bool shared = false;

	for (int i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		if (in->prio_tc[i] >= TRAFFIC_CLASSES)
			return -EINVAL;
		if (in->tc_tsa[i] == IEEE_8021QAZ_TSA_ETS) {
			shared = true;
			percent += in->tc_tx_bw[i];
		}
	}
	if (shared && percent != 100)
		return -EINVAL;
	ets = *in;
	return 0;
}

static int nic_get_pfc(struct net_device *dev, struct ieee_pfc *out)
{
	*out = pfc;
	out->pfc_cap = TRAFFIC_CLASSES;
	return 0;
}

static int nic_set_pfc(struct net_device *dev, struct ieee_pfc *in)
{
	if (READ_ONCE(refuse_pfc))
		return -EIO;
	if (!READ_ONCE(ignore_pfc))
		pfc = *in;
	return 0;
}

static u8 nic_get_dcbx(struct net_device *dev)
{
	return dcbx;
}

static u8 nic_set_dcbx(struct net_device *dev, u8 mode)
{
	dcbx = mode;
	return 0;
}

static const struct dcbnl_rtnl_ops nic_dcb_ops = {
	.ieee_getets	= nic_get_ets,
	.ieee_setets	= nic_set_ets,
	.ieee_getpfc	= nic_get_pfc,
	.ieee_setpfc	= nic_set_pfc,
	.getdcbx	= nic_get_dcbx,
	.setdcbx	= nic_set_dcbx,
};

static netdev_tx_t nic_transmit(struct sk_buff *skb, struct net_device *dev)
{
	dev_consume_skb_any(skb);
	return NETDEV_TX_OK;
}

static const struct net_device_ops nic_ops = {
	.ndo_start_xmit	= nic_transmit,
};

static int __init nic_init(void)
{
	int err;

	nic = alloc_netdev(0, "dcb%d", NET_NAME_ENUM, ether_setup);
	if (!nic)
		return -ENOMEM;
	nic->netdev_ops = &nic_ops;
	nic->dcbnl_ops = &nic_dcb_ops;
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
