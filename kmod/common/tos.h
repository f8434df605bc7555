/* SPDX-License-Identifier: GPL-2.0 */
/* A mark: the whole IPv4 TOS or IPv6 traffic class byte, or "not set". */
#ifndef NVMEQOS_TOS_H
#define NVMEQOS_TOS_H

#include <linux/kernel.h>

#define NQ_TOS_UNSET	(-1)
#define NQ_TOS_MAX	255
#define NQ_DSCP_MAX	63
#define NQ_ECN_CE	3

static inline int nq_tos_dscp(int tos)
{
	return tos < 0 ? 0 : tos >> 2;
}

/* @tos if it is set, or else @otherwise. */
static inline int nq_tos_or(int tos, int otherwise)
{
	return tos >= 0 ? tos : otherwise;
}

/* Reads an integer as nvme-fabrics does. *@value changes only on success. */
static inline int nq_parse_int(const char *text, int min, int max, int *value)
{
	int parsed;
	int err = kstrtoint(text, 0, &parsed);

	if (err)
		return err;
	if (parsed < min || parsed > max)
		return -ERANGE;
	*value = parsed;
	return 0;
}

static inline int nq_tos_parse(const char *text, int *tos)
{
	return nq_parse_int(text, NQ_TOS_UNSET, NQ_TOS_MAX, tos);
}

struct ib_qp;
struct rdma_cm_id;

void nq_tos_warn_ecn(int tos);
int nq_tos_of_qp(struct rdma_cm_id *id, struct ib_qp *qp, u32 *peer_qpn);

#endif /* NVMEQOS_TOS_H */
