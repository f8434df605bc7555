/* SPDX-License-Identifier: GPL-2.0 */
/* A command's cost, in bytes, is an estimate of how long it keeps a pool or a link busy. */
#ifndef NVMEQOS_QOS_COST_H
#define NVMEQOS_QOS_COST_H

#include <linux/math64.h>
#include <linux/sizes.h>

#include "qos.h"

/* One command of this cost keeps a device busy during most of a round trip. */
#define NQOS_LARGE_COST	SZ_256K

enum nqos_cost_term {
	NQOS_COMMAND_COST,
	NQOS_WRITE_COST,	/* per cent of a read of that length */
	NQOS_FLUSH_COST,
	NQOS_DISCARD_COST,
	NQOS_COST_TERMS
};

/* On flash, a 4 KiB read takes about twice as long as 4 KiB of a large one. */
#define NQOS_DISK_COSTS		{ SZ_4K, 100, SZ_4K, SZ_4K }

/* On a link, the fixed cost is the headers of a capsule, a transfer and a response. */
#define NQOS_LINK_COSTS		{ 256, 100, 0, 0 }

/* These limits keep a fair queueing tag from wrapping within a few thousand commands. */
#define NQOS_MAX_COST		SZ_1G
#define NQOS_MAX_WRITE_COST	10000

/* @terms may change concurrently. */
static inline u64 nqos_cost(const u32 *terms, const struct nqos_cmd *cmd)
{
	u64 cost = READ_ONCE(terms[NQOS_COMMAND_COST]) + cmd->bytes;

	if (cmd->op == NQOS_WRITE || cmd->op == NQOS_WRITE_ZEROES)
		cost = div_u64(cost * READ_ONCE(terms[NQOS_WRITE_COST]), 100);
	else if (cmd->op == NQOS_FLUSH)
		cost = READ_ONCE(terms[NQOS_FLUSH_COST]);
	else if (cmd->op == NQOS_DISCARD)
		cost = READ_ONCE(terms[NQOS_DISCARD_COST]);

	/* The cost is at least 1, or a tenant could issue commands without limit. */
	return clamp_t(u64, cost, 1, NQOS_MAX_COST);
}

#endif /* NVMEQOS_QOS_COST_H */
