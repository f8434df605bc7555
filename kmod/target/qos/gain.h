/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Compares a round that had more in flight with one that had less. The "gain" is the
 * ratio of their throughputs, and the "growth" the ratio of their loads. Both rounds
 * must have samples, none of which is pending.
 */
#ifndef NVMEQOS_QOS_GAIN_H
#define NVMEQOS_QOS_GAIN_H

#include "round.h"

bool nqos_round_has_fast_samples(const struct nqos_round *round);
bool nqos_size_took_time(const struct nqos_round *round);
bool nqos_rounds_are_similar(const struct nqos_round *a, const struct nqos_round *b);
u64 nqos_growth(const struct nqos_round *more, const struct nqos_round *less);
u64 nqos_estimated_gain(const struct nqos_round *more, const struct nqos_round *less);
u64 nqos_counted_gain(const struct nqos_round *more, const struct nqos_round *less,
		      bool conservative);

#endif /* NVMEQOS_QOS_GAIN_H */
