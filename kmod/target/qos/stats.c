// SPDX-License-Identifier: GPL-2.0
/* Counting a response, and adding counters up. */
#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "stats.h"

static unsigned int nqos_latency_bucket(u64 ns)
{
	u64 parts = div_u64(max_t(u64, ns, 1) - 1,
			    NQOS_LATENCY_FIRST_US / NQOS_LATENCY_PARTS * NSEC_PER_USEC);
	unsigned int doublings;

	if (parts < NQOS_LATENCY_PARTS)
		return 0;
	doublings = fls64(parts / NQOS_LATENCY_PARTS) - 1;
	return min_t(u64, 1 + doublings * NQOS_LATENCY_PARTS +
			  ((parts >> doublings) - NQOS_LATENCY_PARTS), NQOS_LATENCY_BUCKETS - 1);
}

static void nqos_add(struct nqos_account *account, enum nqos_counter counter, u64 amount)
{
	this_cpu_add(account->class_stats->counter[counter], amount);
	account->responses.counter[counter] += amount;
}

void nqos_count_response(struct nqos_cmd *cmd, bool succeeded, u64 latency)
{
	unsigned int bucket = nqos_latency_bucket(latency);
	struct nqos_account *account = cmd->account;
	u64 bytes = succeeded ? cmd->bytes : 0;

	if (cmd->op == NQOS_READ) {
		nqos_add(account, NQOS_READ_IOS, 1);
		nqos_add(account, NQOS_READ_BYTES, bytes);
	} else if (cmd->op == NQOS_WRITE || cmd->op == NQOS_WRITE_ZEROES) {
		nqos_add(account, NQOS_WRITE_IOS, 1);
		nqos_add(account, NQOS_WRITE_BYTES, bytes);
	} else {
		nqos_add(account, NQOS_OTHER_IOS, 1);
	}

	if (cmd->hint != NQOS_HINT_NORMAL) {
		bool low = cmd->hint == NQOS_HINT_LOW;

		nqos_add(account, low ? NQOS_LOW_IOS : NQOS_IDLE_IOS, 1);
		nqos_add(account, low ? NQOS_LOW_BYTES : NQOS_IDLE_BYTES, bytes);
		nqos_add(account, low ? NQOS_LOW_LATENCY_NS : NQOS_IDLE_LATENCY_NS, latency);
	}
	if (cmd->held) {
		nqos_add(account, NQOS_CEILING_NS, cmd->ceiling_ns);
		nqos_add(account, NQOS_TURN_NS, cmd->turn_ns);
	}
	if (cmd->late)
		nqos_add(account, NQOS_LATE_IOS, 1);

	nqos_add(account, NQOS_IN_FLIGHT, -1);
	nqos_add(account, NQOS_COST, cmd->cost);
	nqos_add(account, NQOS_LATENCY_NS, latency);
	this_cpu_add(account->class_stats->histogram[bucket], 1);
	account->responses.histogram[bucket]++;
}

/* @part may change concurrently. */
void nqos_stats_add(struct nqos_stats *sum, const struct nqos_stats *part)
{
	for (int i = 0; i < NQOS_COUNTERS; i++)
		sum->counter[i] += READ_ONCE(part->counter[i]);
	for (int i = 0; i < NQOS_LATENCY_BUCKETS; i++)
		sum->histogram[i] += READ_ONCE(part->histogram[i]);
}

void nqos_stats_add_account(struct nqos_stats *sum, const struct nqos_account *account)
{
	nqos_stats_add(sum, &account->responses);
	for (int i = 0; i < NQOS_COUNTERS; i++)
		sum->counter[i] += atomic64_read(&account->live[i]);
}

/* Clamps the gauges, because the sum may have seen a decrement but not its increment. */
void nqos_stats_finish(struct nqos_stats *sum)
{
	u64 *counter = sum->counter;

	counter[NQOS_QUEUED] = max_t(s64, counter[NQOS_QUEUED], 0);
	counter[NQOS_IN_FLIGHT] = max_t(s64, counter[NQOS_IN_FLIGHT] - counter[NQOS_QUEUED], 0);
}
