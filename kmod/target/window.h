/* SPDX-License-Identifier: GPL-2.0 */
/* Finds how much has to be in flight to keep a disk or a link busy, and no more. */
#ifndef NVMEQOS_TARGET_WINDOW_H
#define NVMEQOS_TARGET_WINDOW_H

#include <linux/types.h>

/*
 * NQT_SEARCH doubles the window for as long as that pays, and NQT_CRUISE keeps
 * it. NQT_PROBE halves what is in flight for a moment, and what that costs
 * corrects the window; if it costs nearly half, the search starts again.
 *
 *	SEARCH --> CRUISE <--> PROBE --> SEARCH
 */
enum nqt_window_phase {
	NQT_SEARCH,
	NQT_CRUISE,
	NQT_PROBE,
};

/* Sums while a round lasts, and means once it is over. */
struct nqt_round {
	u64 level;		/* cost in flight, as each command set out */
	u64 latency;
	u64 cost;
	u32 count;
	bool withheld;		/* room was kept free for a class that is owed its turn */
};

struct nqt_window {
	u64 limit;		/* the cost that may be in flight now */
	u64 size;		/* the limit outside a probe */
	enum nqt_window_phase phase;
	u32 round_id;		/* only commands that set out in a round count in it */
	u64 round_ends;
	struct nqt_round round;
	struct nqt_round base;	/* what the present round is compared with */
	bool padded;		/* @size is that of a batch: the device needs less */
	u8 surplus_streak;	/* probes in a row that cost nothing */
	u8 rest;		/* rounds without a probe, after one that found no queue */
	u8 rest_left;
};

void nqt_window_start(struct nqt_window *window, u32 cost, u64 now);
void nqt_window_sample(struct nqt_window *window, u32 round_id, u64 level, u32 cost,
		       u64 latency, u64 now);

#endif /* NVMEQOS_TARGET_WINDOW_H */
