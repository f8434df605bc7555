/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes the next rxe or siw device behave more like a NIC: it gets a DMA device,
 * and reports and enforces one vendor's limits. See Documentation/testing.md.
 */
#ifndef NVMEQOS_RIG_H
#define NVMEQOS_RIG_H

#include <rdma/ib_verbs.h>

/* What a driver reports, for a common card where the firmware decides. */
struct rig_profile {
	const char *name;
	const char *driver;		/* of the PCI function */
	int max_qp_wr;
	int max_send_sge;
	int max_recv_sge;
	int max_sge_rd;
	int max_rd_atom;
	int max_srq;
	unsigned int mr_pages;
	unsigned int max_sgl_rd;	/* reads of more segments use an MR */
	unsigned int keys_per_pi_mr;	/* 0 without T10-PI offload */
	bool key_per_pd;		/* it has no local DMA key of its own */
	bool sg_gaps;
	bool multicast;
};

const struct rig_profile *rig_find_profile(const char *name);
void rig_apply_profile(struct ib_device *device, const struct rig_profile *wanted);

#endif /* NVMEQOS_RIG_H */
