/* SPDX-License-Identifier: GPL-2.0 */
/* Which rule applies to a controller, and which mark each queue gets. */
#ifndef NVMEQOS_HOST_MARKS_H
#define NVMEQOS_HOST_MARKS_H

#include <linux/string.h>

#include "../common/netlink_abi.h"
#include "../common/tos.h"

#define NQH_QUEUE_KINDS	(NVMEQOS_QUEUE_POLL + 1)

/* Indexed by queue kind. The entry for NVMEQOS_QUEUE_IO is the rule's "tos". */
struct nqh_marks {
	int tos[NQH_QUEUE_KINDS];
};

static inline void nqh_marks_clear(struct nqh_marks *marks)
{
	for (int kind = 0; kind < NQH_QUEUE_KINDS; kind++)
		marks->tos[kind] = NQ_TOS_UNSET;
}

/*
 * Resolves a rule's marks for a controller. The controller's own mark, @own, replaces
 * the rule's "tos", and kinds of queue without a mark inherit the result.
 */
static inline void nqh_marks_resolve(struct nqh_marks *marks, int own)
{
	int common = nq_tos_or(own, marks->tos[NVMEQOS_QUEUE_IO]);

	marks->tos[NVMEQOS_QUEUE_IO] = common;
	for (int kind = 0; kind < NQH_QUEUE_KINDS; kind++)
		marks->tos[kind] = nq_tos_or(marks->tos[kind], common);
}

/* What decides between several rules that match. */
struct nqh_rule_rank {
	const char *name;
	bool by_subsysnqn;
	bool by_traddr;
};

static inline bool nqh_rule_beats(const struct nqh_rule_rank *a,
				  const struct nqh_rule_rank *b)
{
	if (a->by_subsysnqn != b->by_subsysnqn)
		return a->by_subsysnqn;
	if (a->by_traddr != b->by_traddr)
		return a->by_traddr;
	return strcmp(a->name, b->name) < 0;
}

#endif /* NVMEQOS_HOST_MARKS_H */
