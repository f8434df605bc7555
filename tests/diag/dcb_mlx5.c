// SPDX-License-Identifier: GPL-2.0
/*
 * The mlx5 personality. Each priority starts in a class of its own, with the
 * vendor's algorithm. A DSCP has one entry, which a new one replaces. A change
 * to PFC drops the link. While the firmware has DCBX, the mode lacks HOST and
 * does not say LLD_MANAGED.
 */
#include <linux/module.h>

#include "dcb_nic.h"

#define BOTH_VERSIONS	(DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE)

static bool strict_reads_100;
module_param(strict_reads_100, bool, 0644);
MODULE_PARM_DESC(strict_reads_100, "mlx5: read a class without a share as 100%, as older ones do");

static int mlx5_get_ets(struct net_device *dev, struct ieee_ets *out)
{
	*out = nic_state.ets;
	for (int tc = 0; tc < IEEE_8021QAZ_MAX_TCS; tc++) {
		if (out->tc_tsa[tc] != IEEE_8021QAZ_TSA_ETS)
			out->tc_tx_bw[tc] = READ_ONCE(strict_reads_100) ? 100 : 0;
	}
	return 0;
}

static int mlx5_set_pfc(struct net_device *dev, struct ieee_pfc *in)
{
	if (in->pfc_en != nic_state.pfc.pfc_en)
		nic_state.link_drops++;
	nic_state.pfc.pfc_en = in->pfc_en;
	return 0;
}

static int mlx5_delete_entry(struct net_device *dev, struct dcb_app *app)
{
	int err = nic_is_dscp_entry(app) ? dcb_ieee_delapp(dev, app) : -EINVAL;

	if (err)
		return err;
	nic_state.dscps_with_entry &= ~BIT_ULL(app->protocol);
	WRITE_ONCE(nic_state.dscp_prio[app->protocol], 0);
	return 0;
}

static int mlx5_add_entry(struct net_device *dev, struct dcb_app *app)
{
	struct dcb_app old = *app;

	if (!nic_is_dscp_entry(app))
		return -EINVAL;
	old.priority = nic_state.dscp_prio[app->protocol];
	if (nic_state.dscps_with_entry & BIT_ULL(app->protocol))
		mlx5_delete_entry(dev, &old);
	nic_state.dscps_with_entry |= BIT_ULL(app->protocol);
	WRITE_ONCE(nic_state.dscp_prio[app->protocol], app->priority);
	return dcb_ieee_setapp(dev, app);
}

static u8 mlx5_set_dcbx(struct net_device *dev, u8 mode)
{
	if (mode && (mode & (DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_LLD_MANAGED)) != DCB_CAP_DCBX_HOST)
		return 1;
	nic_state.dcbx = mode ?: nic_state.dcbx & BOTH_VERSIONS;
	return 0;
}

void nic_become_mlx5(struct dcbnl_rtnl_ops *ops)
{
	nic_state.ets.ets_cap = IEEE_8021QAZ_MAX_TCS;
	nic_state.pfc.pfc_cap = IEEE_8021QAZ_MAX_TCS;
	nic_state.dcbx = DCB_CAP_DCBX_HOST | BOTH_VERSIONS;
	for (int i = 0; i < IEEE_8021QAZ_MAX_TCS; i++) {
		nic_state.ets.prio_tc[i] = i < 2 ? 1 - i : i;
		nic_state.ets.tc_tsa[i] = IEEE_8021QAZ_TSA_VENDOR;
	}
	ops->ieee_getets = mlx5_get_ets;
	ops->ieee_setpfc = mlx5_set_pfc;
	ops->ieee_setapp = mlx5_add_entry;
	ops->ieee_delapp = mlx5_delete_entry;
	ops->setdcbx = mlx5_set_dcbx;
}
