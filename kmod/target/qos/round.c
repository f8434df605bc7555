// SPDX-License-Identifier: GPL-2.0
/* Collects a round's samples and its count. */
#include <linux/minmax.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "round.h"

static u64 nqos_weight(u64 cost)
{
	return min_t(u64, cost / SZ_4K, 1024) + 1;
}

/* Returns the weight that the count gives to this instant. It is 0 in a pause between bursts. */
static u64 nqos_round_weight_now(const struct nqos_round *round)
{
	return min(round->pending && !round->closed ? round->weight : round->pending_weight,
		   round->window_weight);
}

/* Call this before the weight changes. Another CPU may have passed a later @now. */
static void nqos_round_count_time(struct nqos_round *round, u64 now)
{
	if (now <= round->counted_until)
		return;
	round->counted_ns += nqos_round_weight_now(round) * (now - round->counted_until);
	round->counted_until = now;
}

/* Call this before the first sample, with what may be in flight. */
void nqos_round_open(struct nqos_round *round, struct nqos_load limit)
{
	round->window_weight = limit.cost / SZ_4K + div_u64(limit.commands, NQOS_ONE) + 1;
}

void nqos_round_add(struct nqos_round *round, u64 cost, struct nqos_load load, u64 inflight_cost,
		    u64 now)
{
	nqos_round_count_time(round, now);
	round->load.cost += load.cost;
	round->load.commands += load.commands;
	round->max_cost = max(round->max_cost, cost);
	round->weight += nqos_weight(cost);
	round->pending_weight += nqos_weight(cost);
	round->weighted_inflight += nqos_weight(cost) * inflight_cost;
	round->count++;
	round->pending++;
}

/* Counts a completed command, which need not be a sample. */
void nqos_round_count(struct nqos_round *round, u64 cost, bool fast)
{
	if (!round->pending)
		return;
	cost *= nqos_round_weight_now(round);
	round->counted_cost += cost;
	if (!fast)
		round->counted_slow_cost += cost;
}

/* Ends a sample that was released at @since. */
void nqos_round_end(struct nqos_round *round, u64 cost, u64 since, u64 now)
{
	u64 latency = div_u64(now - min(now, since), NSEC_PER_USEC) + 1;

	nqos_round_count_time(round, now);
	round->latency += latency;
	round->squares += latency * latency;
	round->weighted_latency += nqos_weight(cost) * latency;
	round->pending_weight -= nqos_weight(cost);
	round->pending--;
}

/* Call this after the last sample has been added. */
void nqos_round_close(struct nqos_round *round, u64 now)
{
	nqos_round_count_time(round, now);
	round->closed = true;
}

/* Returns the relative standard error of the mean latency so far. */
u64 nqos_round_noise(const struct nqos_round *round)
{
	u32 ended = round->count - round->pending;
	u64 spread;

	if (ended < 2)
		return NQOS_ONE;
	spread = div64_u64(mul_u64_u64_div_u64(round->squares, NQOS_ONE * NQOS_ONE, round->latency),
			   round->latency);
	return int_sqrt64(spread - min_t(u64, spread, NQOS_ONE * NQOS_ONE / ended));
}

/* Returns the estimated throughput, in cost per second. */
u64 nqos_round_rate(const struct nqos_round *round)
{
	return mul_u64_u64_div_u64(round->weighted_inflight, USEC_PER_SEC,
				   round->weighted_latency) + 1;
}

/*
 * Returns the mean latency, weighted by latency. That is the mean over the commands in
 * flight at a random instant, to which fast commands contribute little.
 */
u64 nqos_round_slow_latency(const struct nqos_round *round)
{
	return div64_u64(round->squares, round->latency);
}

u64 nqos_round_mean_cost(const struct nqos_round *round)
{
	return mul_u64_u64_div_u64(round->load.cost, NQOS_ONE, round->load.commands);
}
