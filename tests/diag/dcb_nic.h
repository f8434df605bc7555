/* SPDX-License-Identifier: GPL-2.0 */
/* What the personalities of the test interface dcb0 have in common. */
#ifndef DCB_NIC_H
#define DCB_NIC_H

#include <linux/netdevice.h>
#include <net/dcbnl.h>

#define NIC_DSCPS	64

/* RTNL protects it. The transmit path reads dscp_prio without. */
struct nic_state {
	struct ieee_ets ets;
	struct ieee_pfc pfc;
	u8 dcbx;
	u8 dscp_prio[NIC_DSCPS];
	u64 dscps_with_entry;
	unsigned int link_drops;
};

extern struct nic_state nic_state;

/* Each sets the state to its driver's defaults, and overrides operations. */
void nic_become_mlx5(struct dcbnl_rtnl_ops *ops);
void nic_become_ice(struct dcbnl_rtnl_ops *ops);

static inline bool nic_is_dscp_entry(const struct dcb_app *app)
{
	return app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < NIC_DSCPS &&
	       app->priority < IEEE_8021QAZ_MAX_TCS;
}

#endif
