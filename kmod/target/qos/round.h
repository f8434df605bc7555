/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A round measures the throughput at one window size, in two ways.
 *
 * The estimate uses Little's law: the cost in flight when each sample was released,
 * divided by the samples' latency. It needs few samples, but is wrong by several per
 * cent if the device does not serve commands in order.
 *
 * The count is the cost that completes while samples are in flight, divided by the time.
 * It holds for any order. Devices often complete commands in periodic groups, and a
 * plain count would depend on where the round starts and ends. So each instant has a
 * weight, which rises as the first window of samples is released and falls as the last
 * one completes.
 */
#ifndef NVMEQOS_QOS_ROUND_H
#define NVMEQOS_QOS_ROUND_H

#include <linux/math64.h>
#include <linux/minmax.h>

/* Ratios are in thousandths. */
#define NQOS_ONE	1000

struct nqos_load {
	u64 cost;
	u64 commands;		/* in thousandths */
};

struct nqos_round {
	/* Sums over the samples. Latencies are in microseconds. */
	struct nqos_load load;	/* the window's load at each release */
	u64 latency;
	u64 squares;
	u64 max_cost;

	/* In these four, each sample is weighted by its cost. */
	u64 weight;
	u64 pending_weight;
	u64 weighted_inflight;	/* the cost in flight at each release */
	u64 weighted_latency;

	/* The count. The last three are sums with the weight of each instant. */
	u64 window_weight;	/* of one window of samples */
	u64 counted_until;
	u64 counted_ns;
	u64 counted_cost;
	u64 counted_slow_cost;	/* without the fast commands */

	u32 count;
	u32 pending;		/* samples that have yet to end */
	u32 fast;		/* samples that ended far sooner than most */
	bool closed;		/* it takes no more samples */
	bool invalid;		/* a sample was dropped or stalled */
};

static inline u64 nqos_ratio(u64 a, u64 b)
{
	return div64_u64(a * NQOS_ONE, b ?: 1);
}

/* Returns the ratio of the larger to the smaller. */
static inline u64 nqos_spread(u64 a, u64 b)
{
	return nqos_ratio(max(a, b), min(a, b));
}

static inline u64 nqos_scale(u64 value, u64 ratio)
{
	return div_u64(value * ratio, NQOS_ONE);
}

void nqos_round_open(struct nqos_round *round, struct nqos_load limit);
void nqos_round_add(struct nqos_round *round, u64 cost, struct nqos_load load, u64 inflight_cost,
		    u64 now);
void nqos_round_count(struct nqos_round *round, u64 cost, bool fast);
void nqos_round_end(struct nqos_round *round, u64 cost, u64 since, u64 now);
void nqos_round_close(struct nqos_round *round, u64 now);
u64 nqos_round_noise(const struct nqos_round *round);

/* These need a round that has samples, none of which is pending. */
u64 nqos_round_rate(const struct nqos_round *round);
u64 nqos_round_slow_latency(const struct nqos_round *round);
u64 nqos_round_mean_cost(const struct nqos_round *round);

#endif /* NVMEQOS_QOS_ROUND_H */
