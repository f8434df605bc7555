// SPDX-License-Identifier: GPL-2.0
/*
 * Maps a mark to a RoCE service level, which a NIC sends as the VLAN priority.
 *
 * The RDMA CM does this for outgoing connections, but does not export the function. We
 * use the same rule, so that one set of priority maps serves hosts and targets.
 */
#include <linux/if_vlan.h>
#include <net/route.h>
#include <rdma/ib_cache.h>

#include "target.h"

static int nqt_find_vlan(struct net_device *dev, struct netdev_nested_priv *found)
{
	if (is_vlan_dev(dev))
		found->data = dev;
	return !!found->data;
}

/* The NIC's mqprio map, if it has one, takes precedence over the VLAN's egress map. */
static u8 nqt_map_priority(struct net_device *dev, u32 priority)
{
	struct netdev_nested_priv found = {};
	struct net_device *vlan, *nic;

	if (!nqt_find_vlan(dev, &found))
		netdev_walk_all_lower_dev_rcu(dev, nqt_find_vlan, &found);
	vlan = found.data;
	nic = vlan ? vlan_dev_real_dev(vlan) : dev;

	if (netdev_get_num_tc(nic))
		return netdev_get_prio_tc_map(nic, priority);
	return vlan ? vlan_dev_get_egress_qos_mask(vlan, priority) >> VLAN_PRIO_SHIFT : 0;
}

u8 nqt_service_level(const struct ib_gid_attr *source, u8 tos)
{
	struct net_device *dev;
	u8 sl = 0;

	rcu_read_lock();
	dev = rdma_read_gid_attr_ndev_rcu(source);
	if (!IS_ERR_OR_NULL(dev))
		sl = nqt_map_priority(dev, rt_tos2priority(tos));
	rcu_read_unlock();
	return sl;
}
