// SPDX-License-Identifier: GPL-2.0
/*
 * Holds a class's commands to its ceilings. Each direction waits apart, so that
 * a ceiling on reads does not hold up writes.
 */
#include "class.h"
#include "sched.h"

/* At high rates, one interrupt lets many commands go. */
#define NQT_TIMER_MIN_NS	(250 * NSEC_PER_USEC)

/* The oldest command that may go now. Sets *@next to when another may. */
static struct nqt_cmd *nqt_throttle_next(struct nqt_class *class, u64 now, u64 *next)
{
	struct nqt_cmd *oldest = NULL;

	*next = U64_MAX;
	for (int direction = 0; direction < NQT_DIRECTIONS; direction++) {
		u64 opens = nqt_ceiling_opens(&class->ceiling, direction);
		struct nqt_cmd *cmd;

		cmd = list_first_entry_or_null(&class->held[direction], struct nqt_cmd, entry);
		if (cmd && opens > now)
			*next = min(*next, opens);
		else if (cmd && (!oldest || cmd->qos.arrived < oldest->qos.arrived))
			oldest = cmd;
	}
	return oldest;
}

/* Lets go what may go, and sets the timer for the rest. */
static void nqt_throttle_run(struct nqt_class *class, u64 now, struct list_head *released)
{
	struct nqt_cmd *cmd;
	u64 next;

	lockdep_assert_held(&class->lock);

	while ((cmd = nqt_throttle_next(class, now, &next))) {
		nqt_ceiling_charge(&class->ceiling, nqt_cmd_direction(cmd), cmd->data.length, now);
		cmd->qos.stage = NQT_AT_DISK;
		list_move_tail(&cmd->entry, released);
	}
	if (next == U64_MAX)
		return;

	next = max(next, now + NQT_TIMER_MIN_NS);
	if (!hrtimer_is_queued(&class->timer) || next < hrtimer_get_expires(&class->timer))
		hrtimer_start(&class->timer, next, HRTIMER_MODE_ABS);
}

static enum hrtimer_restart nqt_throttle_timer(struct hrtimer *timer)
{
	struct nqt_class *class = container_of(timer, struct nqt_class, timer);
	unsigned long flags;
	LIST_HEAD(released);

	spin_lock_irqsave(&class->lock, flags);
	nqt_throttle_run(class, ktime_get_ns(), &released);
	spin_unlock_irqrestore(&class->lock, flags);

	nqt_sched_deliver(&released);
	return HRTIMER_NORESTART;
}

static bool nqt_throttle_holds_any(struct nqt_class *class)
{
	for (int direction = 0; direction < NQT_DIRECTIONS; direction++)
		if (!list_empty(&class->held[direction]))
			return true;
	return false;
}

/* False if @cmd is held. It then comes back through nqt_sched_deliver(). */
bool nqt_throttle_pass(struct nqt_cmd *cmd, u64 now)
{
	enum nqt_direction direction = nqt_cmd_direction(cmd);
	struct nqt_class *class = cmd->qos.class;
	LIST_HEAD(released);
	bool passed;

	spin_lock_irq(&class->lock);
	if (!nqt_throttle_holds_any(class) &&
	    nqt_ceiling_opens(&class->ceiling, direction) <= now) {
		nqt_ceiling_charge(&class->ceiling, direction, cmd->data.length, now);
		spin_unlock_irq(&class->lock);
		return true;
	}

	list_add_tail(&cmd->entry, &class->held[direction]);
	nqt_throttle_run(class, now, &released);

	passed = cmd->qos.stage != NQT_AT_CEILING;
	if (passed)
		list_del(&cmd->entry);
	else
		nqt_sched_hold(cmd, now);
	spin_unlock_irq(&class->lock);

	nqt_sched_deliver(&released);
	return passed;
}

/* Takes out the commands that should wait here no longer. True if any remain. */
bool nqt_throttle_sweep(struct nqt_class *class, struct list_head *released)
{
	struct nqt_cmd *cmd, *next;
	bool holding;

	spin_lock_irq(&class->lock);
	for (int direction = 0; direction < NQT_DIRECTIONS; direction++)
		list_for_each_entry_safe(cmd, next, &class->held[direction], entry)
			if (nqt_sched_must_leave(cmd))
				list_move_tail(&cmd->entry, released);
	holding = nqt_throttle_holds_any(class);
	spin_unlock_irq(&class->lock);
	return holding;
}

void nqt_throttle_set(struct nqt_class *class, enum nqt_limit limit, u64 rate)
{
	bool limited = false;
	LIST_HEAD(released);

	spin_lock_irq(&class->lock);
	nqt_ceiling_set(&class->ceiling, limit, rate);
	for (limit = 0; limit < NQT_LIMITS; limit++)
		limited |= class->ceiling.buckets[limit].rate != 0;
	WRITE_ONCE(class->limited, limited);
	nqt_throttle_run(class, ktime_get_ns(), &released);
	spin_unlock_irq(&class->lock);

	nqt_sched_deliver(&released);
}

void nqt_throttle_init(struct nqt_class *class)
{
	spin_lock_init(&class->lock);
	for (int direction = 0; direction < NQT_DIRECTIONS; direction++)
		INIT_LIST_HEAD(&class->held[direction]);
	hrtimer_setup(&class->timer, nqt_throttle_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
}
