/* SPDX-License-Identifier: GPL-2.0 */
/* The counters that a class and a flow each have. */
#ifndef NVMEQOS_QOS_STATS_H
#define NVMEQOS_QOS_STATS_H

#include <linux/atomic.h>
#include <linux/percpu.h>

#include "abi.h"
#include "qos.h"

/* Until nqos_stats_finish(), NQOS_IN_FLIGHT includes the commands that are queued. */
struct nqos_stats {
	u64 counter[NQOS_COUNTERS];
	u64 histogram[NQOS_LATENCY_BUCKETS];
};

/*
 * One queue's counters for one flow. The flow's counters are the sum of its accounts,
 * so queues never write to the same counter.
 */
struct nqos_account {
	struct nqos_stats __percpu *class_stats;
	atomic64_t live[NQOS_COUNTERS];	/* what is counted before the response */
	struct nqos_stats responses;	/* needs no atomics: responses are serialised */
};

static inline void nqos_count(struct nqos_cmd *cmd, enum nqos_counter counter, s64 amount)
{
	this_cpu_add(cmd->account->class_stats->counter[counter], amount);
	atomic64_add(amount, &cmd->account->live[counter]);
}

void nqos_count_response(struct nqos_cmd *cmd, bool succeeded, u64 latency);

void nqos_stats_add(struct nqos_stats *sum, const struct nqos_stats *part);
void nqos_stats_add_account(struct nqos_stats *sum, const struct nqos_account *account);
void nqos_stats_finish(struct nqos_stats *sum);

#endif /* NVMEQOS_QOS_STATS_H */
