/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A round measures the throughput at one window size.
 *
 * It uses Little's law: the cost in flight when each command was released, divided by
 * the commands' latency. That needs far fewer samples than counting completions, and is
 * not distorted by the pauses between bursts.
 */
#ifndef NVMEQOS_QOS_ROUND_H
#define NVMEQOS_QOS_ROUND_H

#include <linux/math64.h>

/* Ratios are in thousandths. */
#define NQOS_ONE	1000

struct nqos_load {
	u64 cost;
	u64 commands;		/* in thousandths */
};

/* Sums over the samples. Latencies are in microseconds. */
struct nqos_round {
	struct nqos_load load;	/* the window's load at each release */
	u64 latency;
	u64 squares;

	/* In these three, each sample is weighted by its cost. */
	u64 weight;
	u64 weighted_inflight;	/* the cost in flight at each release */
	u64 weighted_latency;

	u32 count;
	u32 pending;		/* samples that have yet to end */
	bool invalid;		/* a sample was dropped or stalled */
};

static inline u64 nqos_ratio(u64 a, u64 b)
{
	return div64_u64(a * NQOS_ONE, b ?: 1);
}

static inline u64 nqos_scale(u64 value, u64 ratio)
{
	return div_u64(value * ratio, NQOS_ONE);
}

void nqos_round_add(struct nqos_round *round, u64 cost, struct nqos_load load, u64 inflight_cost);
void nqos_round_end(struct nqos_round *round, u64 cost, u64 latency_ns, bool served);
u64 nqos_round_noise(const struct nqos_round *round);

/* These need a round that has samples, none of which is pending. */
u64 nqos_round_rate(const struct nqos_round *round);
bool nqos_round_has_fast_commands(const struct nqos_round *round);
u64 nqos_round_mean_cost(const struct nqos_round *round);
u64 nqos_round_growth(const struct nqos_round *more, const struct nqos_round *less);
bool nqos_rounds_are_similar(const struct nqos_round *a, const struct nqos_round *b);
u64 nqos_round_gain(const struct nqos_round *more, const struct nqos_round *less,
		    bool conservative);

#endif /* NVMEQOS_QOS_ROUND_H */
