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
 * Where one queue counts the commands of one flow. The flow's figures are the
 * sum of its accounts, so queues share no counter.
 */
struct nqos_account {
	struct nqos_stats __percpu *class_stats;
	atomic64_t live[NQOS_COUNTERS];	/* what is counted before the response */
	struct nqos_stats responses;	/* a queue responds to one command at a time */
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
