/* SPDX-License-Identifier: GPL-2.0 */
/* Which rule applies to a controller, and which mark each queue gets. */
#ifndef NVMEQOS_HOST_MARKS_H
#define NVMEQOS_HOST_MARKS_H

#include <linux/string.h>

#include "../common/netlink_abi.h"
#include "../common/tos.h"

#define NQH_QUEUE_KINDS	(NVMEQOS_QUEUE_POLL + 1)

/* By kind of queue. The entry for plain I/O queues is the rule's "tos". */
struct nqh_marks {
	int tos[NQH_QUEUE_KINDS];
};

static inline void nqh_marks_clear(struct nqh_marks *marks)
{
	for (int kind = 0; kind < NQH_QUEUE_KINDS; kind++)
		marks->tos[kind] = NQ_TOS_UNSET;
}

/* Turns a rule's marks into those of a controller whose own mark is @own. */
static inline void nqh_marks_resolve(struct nqh_marks *marks, int own)
{
	int common = nq_tos_or(own, marks->tos[NVMEQOS_QUEUE_IO]);

	marks->tos[NVMEQOS_QUEUE_IO] = common;
	for (int kind = 0; kind < NQH_QUEUE_KINDS; kind++)
		marks->tos[kind] = nq_tos_or(marks->tos[kind], common);
}

/* A rule that matches. */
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
