/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How much is in flight. The caller does the locking.
 *
 * Shares hold only if the queue forms in the target, so a pool gets no more than
 * keeps it busy. That amount is found by comparing the throughput at the whole
 * window with that at two thirds of it. If the smaller one loses more than a
 * little, the window grows by what was lost, and otherwise it shrinks. For a
 * device with a sharp knee it settles at one and a half times the knee. For one
 * that saturates slowly, it settles where little is left to gain.
 *
 * A window bounds both the cost and the number of commands, and keeps each bound
 * near what is in use. So whether commands get larger or smaller, it is too small
 * for a moment rather than too large, and too small is quick to measure.
 */
#ifndef NVMEQOS_QOS_WINDOW_H
#define NVMEQOS_QOS_WINDOW_H

#include "cost.h"
#include "round.h"

/* Half would leave twice the knee in flight, and at three quarters a loss is hard to see. */
#define NQOS_PROBE_SIZE	667

/*
 * NQOS_SEARCH doubles the window for as long as latency stays the same. Then
 * NQOS_FULL and NQOS_PROBE take turns, until a probe finds no queue at all.
 */
enum nqos_window_phase {
	NQOS_SEARCH,
	NQOS_FULL,
	NQOS_PROBE,
};

struct nqos_window {
	struct nqos_load size;
	struct nqos_load limit;	/* what may be in flight now */
	struct nqos_load load;	/* what is. The caller keeps this. */

	/* The caller sets these, and the end of a probe clears them. */
	bool shortfall;		/* a busy tenant is below its share or its minimum */
	bool saw_light;		/* a command went that takes no room */
	bool saw_not_idle;	/* one took room that is not of the idle class */

	enum nqos_window_phase phase;
	bool sampling;		/* else it waits for the phase's samples to end */
	u64 started;		/* the phase */
	struct nqos_round full;
	struct nqos_round probe;
	struct nqos_round previous;	/* the full round before */
	int streak;		/* steps up in a row, or down if below 0 */
	bool has_plateau;	/* since the last search, a probe has lost nothing */
	u64 rest_until;		/* no probe starts before */

	u64 limited_at;		/* when a command last had to wait */
	struct nqos_load peak;	/* the most in flight since then */

	/* All 0 until there has been a round. */
	u64 rate;		/* cost a second */
	u64 mean_cost;		/* of the commands in the window */
	u64 latency_us;		/* of the last probe */
};

void nqos_window_init(struct nqos_window *window);
bool nqos_window_has_room(const struct nqos_window *window);
void nqos_window_sample(struct nqos_window *window, struct nqos_ticket *ticket,
			u64 inflight_cost, bool limited, u64 now);
void nqos_window_sample_done(struct nqos_window *window, struct nqos_ticket *ticket, bool served,
			     u64 now);
void nqos_window_update(struct nqos_window *window, bool limited, u64 now);

#endif /* NVMEQOS_QOS_WINDOW_H */
