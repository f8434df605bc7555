// SPDX-License-Identifier: GPL-2.0
/*
 * The ice personality. The first DSCP entry resets ETS and fixes prio-tc, and
 * the last to go resets ETS and PFC. Any other delete returns 2, as some do in
 * the driver. A DSCP that has an entry gets no second one. Every change drops
 * the link, and none is allowed while the firmware has DCBX.
 *
 * Like the driver, it edits a copy of the settings and then commits all of it.
 * The reset after the last entry leaves that copy as it was.
 */
#include "dcb_nic.h"

#define CHANGED_WITHOUT_RESET	2

static struct ieee_ets next_ets;
static u8 next_pfc;

static const struct ieee_ets default_ets = {
	.ets_cap	= IEEE_8021QAZ_MAX_TCS,
	.tc_tx_bw	= { 100 },
	.tc_tsa		= { IEEE_8021QAZ_TSA_ETS },
};

static bool firmware_has_dcbx(void)
{
	return nic_state.dcbx & DCB_CAP_DCBX_LLD_MANAGED;
}

static int commit(const struct ieee_ets *ets, u8 pfc)
{
	nic_state.ets = *ets;
	nic_state.pfc.pfc_en = pfc;
	nic_state.link_drops++;
	return 0;
}

static int ice_set_ets(struct net_device *dev, struct ieee_ets *in)
{
	struct ieee_ets ets = *in;
	unsigned int percent = 0;
	unsigned long used = 0;
	int tc;

	if (firmware_has_dcbx())
		return -EINVAL;
	if (nic_state.dscps_with_entry)
		memcpy(ets.prio_tc, next_ets.prio_tc, sizeof(ets.prio_tc));
	for (int priority = 0; priority < IEEE_8021QAZ_MAX_TCS; priority++)
		used |= BIT(ets.prio_tc[priority] % IEEE_8021QAZ_MAX_TCS);
	/* The shares of all classes in use count, the strict ones too. */
	for_each_set_bit(tc, &used, IEEE_8021QAZ_MAX_TCS)
		percent += ets.tc_tx_bw[tc];
	if (used == 1 || !percent)
		ets.tc_tx_bw[0] = 100;
	else if (percent != 100)
		return -EINVAL;
	next_ets = ets;
	return commit(&next_ets, next_pfc);
}

static int ice_set_pfc(struct net_device *dev, struct ieee_pfc *in)
{
	if (firmware_has_dcbx())
		return -EINVAL;
	next_pfc = in->pfc_en;
	return commit(&next_ets, next_pfc);
}

static int ice_add_entry(struct net_device *dev, struct dcb_app *app)
{
	int err;

	if (firmware_has_dcbx() || !nic_is_dscp_entry(app) ||
	    (nic_state.dscps_with_entry & BIT_ULL(app->protocol)))
		return -EINVAL;
	err = dcb_ieee_setapp(dev, app);
	if (err)
		return err;
	for (int i = 0; i < IEEE_8021QAZ_MAX_TCS && !nic_state.dscps_with_entry; i++) {
		next_ets.prio_tc[i] = i;
		next_ets.tc_tsa[i] = IEEE_8021QAZ_TSA_ETS;
		next_ets.tc_tx_bw[i] = i ? 0 : 100;
	}
	nic_state.dscps_with_entry |= BIT_ULL(app->protocol);
	return commit(&next_ets, next_pfc);
}

static int ice_delete_entry(struct net_device *dev, struct dcb_app *app)
{
	int err;

	if (firmware_has_dcbx() || !nic_is_dscp_entry(app))
		return -EINVAL;
	err = dcb_ieee_delapp(dev, app);
	if (err)
		return err;
	nic_state.dscps_with_entry &= ~BIT_ULL(app->protocol);
	if (!nic_state.dscps_with_entry)
		return commit(&default_ets, 0);
	commit(&next_ets, next_pfc);
	return CHANGED_WITHOUT_RESET;
}

void nic_become_ice(struct dcbnl_rtnl_ops *ops)
{
	next_ets = default_ets;
	nic_state.ets = default_ets;
	nic_state.pfc.pfc_cap = IEEE_8021QAZ_MAX_TCS;
	ops->ieee_setets = ice_set_ets;
	ops->ieee_setpfc = ice_set_pfc;
	ops->ieee_setapp = ice_add_entry;
	ops->ieee_delapp = ice_delete_entry;
}
