/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The window limits how much a pool has in flight. The caller does the locking.
 *
 * Weights only work if commands queue in the target rather than in the device, so a
 * pool gets just enough to keep it busy. The "knee" is the load beyond which throughput
 * stops rising. To find it, a probe compares the throughput at the full window with
 * that at two thirds of it. If the probe loses more than a little, the window grows by
 * the loss; otherwise it shrinks. For a device with a sharp knee, it settles at 1.5
 * times the knee. For one that saturates gradually, it settles where little is left to
 * gain.
 *
 * Between probes there is extra room beyond the size, which the pool may use while that
 * costs no flow its share. It makes up for a size that noise has left too small, and it
 * makes a gradual loss easier to detect.
 *
 * A window limits both the cost and the number of commands, and keeps each limit near
 * the actual load. So when commands get larger or smaller, it is briefly too small
 * rather than too large, and a window that is too small is quick to detect.
 */
#ifndef NVMEQOS_QOS_WINDOW_H
#define NVMEQOS_QOS_WINDOW_H

#include "cost.h"
#include "round.h"

/*
 * A probe's size, in thousandths of the window. One half would leave twice the knee in
 * flight, and at three quarters a loss is hard to detect.
 */
#define NQOS_PROBE_SIZE	667

/*
 * NQOS_SEARCH doubles the window for as long as latency stays the same. Then NQOS_FULL
 * and NQOS_PROBE alternate. A probe that finds no queueing in the device starts a new
 * search.
 */
enum nqos_window_phase {
	NQOS_SEARCH,
	NQOS_FULL,
	NQOS_PROBE,
};

struct nqos_window {
	struct nqos_load size;
	struct nqos_load limit;	/* what may be in flight now */
	struct nqos_load load;	/* what is in flight; the caller updates it */

	/* The caller sets these, and the end of a probe clears them. */
	bool saw_below_share;	/* a smaller size could restore a share or a minimum */
	bool saw_bypass;	/* a command bypassed the window */
	bool saw_non_idle;	/* a command in the window was not of the idle class */

	enum nqos_window_phase phase;
	bool sampling;		/* false while the phase's last samples complete */
	u64 started;		/* when the phase started */
	struct nqos_round full;
	struct nqos_round probe;
	struct nqos_round previous;	/* what the next round is compared with */
	int streak;		/* consecutive steps up, or down if negative */
	bool saturated;		/* a probe has lost little since the last search */
	bool size_takes_time;	/* larger commands took longer in the last round */
	u64 no_probe_until;	/* the earliest time for the next probe */

	u64 limited_at;		/* when a command last had to wait */
	struct nqos_load peak;	/* the most in flight since then */

	/* All 0 until there has been a round. */
	u64 rate;		/* cost per second */
	u64 mean_cost;		/* of the commands in the window */
	u64 latency_us;		/* of the last probe */
	u64 fast_ns;		/* a command that takes less is fast, as a cache hit is */
};

void nqos_window_init(struct nqos_window *window);
bool nqos_window_has_room(const struct nqos_window *window);
bool nqos_window_has_extra_room(const struct nqos_window *window);
void nqos_window_sample(struct nqos_window *window, struct nqos_ticket *ticket,
			u64 inflight_cost, bool limited, u64 now);
void nqos_window_count(struct nqos_window *window, const struct nqos_ticket *ticket, u64 now);
void nqos_window_sample_done(struct nqos_window *window, struct nqos_ticket *ticket, bool served,
			     u64 now);
void nqos_window_update(struct nqos_window *window, bool limited, u64 now);

#endif /* NVMEQOS_QOS_WINDOW_H */
