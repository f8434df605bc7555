/* SPDX-License-Identifier: GPL-2.0 */
/* Closed-loop hosts, one gate and one device, on a simulated clock. */
#ifndef NVMEQOS_TEST_SIMULATOR_H
#define NVMEQOS_TEST_SIMULATOR_H

#include <kunit/test.h>

#include "../../kmod/target/gate.h"

#define US	((u64)NSEC_PER_USEC)
#define MS	((u64)NSEC_PER_MSEC)
#define SEC	((u64)NSEC_PER_SEC)

#define SIM_MAX_SLOTS	128
#define SIM_MAX_CLASSES	100
#define SIM_TICK	(20 * MS)
#define SIM_OVERHEAD	4096
#define SIM_MAX_WAIT	(4500 * MS)

/* A command takes a slot for @service plus its bytes, and then @delay more. */
struct sim_device {
	unsigned int slots;
	bool random_slot;	/* as with flash dies, and not the first one free */
	u64 service;
	u64 ps_per_byte;
	u64 delay;
	unsigned int per_tick;	/* if set, it starts only so many each SIM_TICK */

	u64 free_at[SIM_MAX_SLOTS];
	u64 tick;
	unsigned int started;
};

struct sim_class {
	u32 weight;
	u32 depth;
	u32 bytes;
	bool idle;		/* it sends nothing more */
	bool evicted;
	u64 own_link;		/* time that each command takes on a link of its own */
	u64 slow;		/* latencies above this are counted in @nr_slow */

	u64 own_link_free;
	u64 done;
	u64 nr_slow;
	u64 nr_evicted;
	u64 longest_wait;
};

struct sim_cmd {
	struct nqt_ticket ticket;
	struct rb_node event;
	struct sim_class *class;
	u64 at;
	u64 arrived;
	bool in_device;
};

struct sim {
	struct sim_device device;
	struct sim_class class[SIM_MAX_CLASSES];
	u64 turnaround;		/* a host's mean time from a response to its next command */

	struct nqt_gate gate;
	struct nqt_sweep sweep;
	struct rb_root_cached events;
	u64 now;
	u64 next_sweep;
	u64 seed;
};

static u32 sim_random(struct sim *sim, u32 below)
{
	sim->seed = sim->seed * 6364136223846793005ULL + 1442695040888963407ULL;
	return ((sim->seed >> 32) * below) >> 32;
}

static bool sim_earlier(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct sim_cmd, event)->at < rb_entry(b, struct sim_cmd, event)->at;
}

static void sim_schedule(struct sim *sim, struct sim_cmd *cmd, bool in_device, u64 at)
{
	cmd->in_device = in_device;
	cmd->at = at;
	rb_add_cached(&cmd->event, &sim->events, sim_earlier);
}

static void sim_send_next(struct sim *sim, struct sim_cmd *cmd)
{
	sim_schedule(sim, cmd, false, sim->now + sim_random(sim, 2 * sim->turnaround));
}

static void sim_execute(struct sim *sim, struct sim_cmd *cmd)
{
	struct sim_device *device = &sim->device;
	struct sim_class *class = cmd->class;
	unsigned int slot = device->random_slot ? sim_random(sim, device->slots) : 0;
	u64 start, end;

	for (unsigned int i = 1; !device->random_slot && i < device->slots; i++)
		if (device->free_at[i] < device->free_at[slot])
			slot = i;
	start = max(sim->now, device->free_at[slot]);

	if (device->per_tick) {
		if (start / SIM_TICK > device->tick || device->started == device->per_tick) {
			device->tick = max(device->tick + 1, start / SIM_TICK);
			device->started = 0;
		}
		device->started++;
		start = max(start, device->tick * SIM_TICK);
	}

	/* The service time varies by a tenth either way. */
	end = start + device->service * (90 + sim_random(sim, 21)) / 100 +
	      class->bytes * device->ps_per_byte / 1000;
	device->free_at[slot] = end;
	end += device->delay;

	if (class->own_link) {
		end = max(end, class->own_link_free) + class->own_link;
		class->own_link_free = end;
	}
	class->longest_wait = max(class->longest_wait, sim->now - cmd->arrived);
	sim_schedule(sim, cmd, true, end);
}

static enum nqt_verdict sim_judge(struct nqt_ticket *ticket)
{
	struct sim_class *class = container_of(ticket, struct sim_cmd, ticket)->class;

	ticket->weight = class->weight;
	return class->evicted ? NQT_EVICT : NQT_STAY;
}

static void sim_release(struct nqt_sweep *sweep, struct nqt_ticket *ticket, bool passed)
{
	struct sim_cmd *cmd = container_of(ticket, struct sim_cmd, ticket);

	if (passed)
		sim_execute(container_of(sweep, struct sim, sweep), cmd);
	else
		cmd->class->nr_evicted++;
}

static void sim_event(struct kunit *test, struct sim *sim, struct sim_cmd *cmd)
{
	struct sim_class *class = cmd->class;

	if (cmd->in_device) {
		nqt_gate_done(&sim->gate, &cmd->ticket, true, sim->now);
		class->done++;
		class->nr_slow += sim->now - cmd->arrived > class->slow;
		sim_send_next(sim, cmd);
	} else if (!class->idle) {
		cmd->arrived = sim->now;
		cmd->ticket.class_id = class - sim->class + 1;
		cmd->ticket.weight = class->weight;
		cmd->ticket.cost = class->bytes + SIM_OVERHEAD;
		cmd->ticket.deadline = sim->now + SIM_MAX_WAIT;
		if (nqt_gate_add(&sim->gate, &cmd->ticket, sim->now))
			KUNIT_FAIL(test, "no memory for a flow");
	}
}

/* Runs for @time. The classes' counters cover just this run. */
static void sim_run(struct kunit *test, struct sim *sim, u64 time)
{
	u64 end = sim->now + time;

	for (int i = 0; i < SIM_MAX_CLASSES; i++) {
		sim->class[i].done = 0;
		sim->class[i].nr_slow = 0;
	}

	while (sim->now < end) {
		struct rb_node *first = rb_first_cached(&sim->events);
		struct sim_cmd *cmd = first ? rb_entry(first, struct sim_cmd, event) : NULL;
		struct nqt_ticket *ticket;

		if (cmd && cmd->at < sim->next_sweep) {
			sim->now = cmd->at;
			rb_erase_cached(first, &sim->events);
			sim_event(test, sim, cmd);
		} else {
			sim->now = sim->next_sweep;
			sim->next_sweep += NQT_SWEEP_NS;
			nqt_gate_sweep(&sim->gate, &sim->sweep, sim->now);
			cond_resched();
		}
		while ((ticket = nqt_gate_next(&sim->gate, sim->now)))
			sim_execute(sim, container_of(ticket, struct sim_cmd, ticket));
	}
}

/* Class @index starts to keep @depth more commands going. */
static struct sim_class *sim_start(struct kunit *test, struct sim *sim, int index, u32 weight,
				   u32 depth, u32 bytes)
{
	struct sim_cmd *cmds = kunit_kcalloc(test, depth, sizeof(*cmds), GFP_KERNEL);
	struct sim_class *class = &sim->class[index];

	KUNIT_ASSERT_NOT_NULL(test, cmds);
	*class = (struct sim_class) { .weight = weight, .depth = depth, .bytes = bytes };
	while (depth--) {
		cmds[depth].class = class;
		sim_send_next(sim, &cmds[depth]);
	}
	return class;
}

static struct sim *sim_new(struct kunit *test, const struct sim_device *device, u64 turnaround,
			   u64 seed)
{
	struct sim *sim = test->priv;

	nqt_gate_destroy(&sim->gate);
	*sim = (struct sim) {
		.device = *device,
		.turnaround = turnaround,
		.sweep = { sim_judge, sim_release },
		.now = SEC,
		.next_sweep = SEC,
		.seed = seed,
	};
	nqt_gate_init(&sim->gate, false);
	return sim;
}

static int sim_init(struct kunit *test)
{
	struct sim *sim = kzalloc(sizeof(*sim), GFP_KERNEL);

	test->priv = sim;
	return sim ? 0 : -ENOMEM;
}

static void sim_exit(struct kunit *test)
{
	struct sim *sim = test->priv;

	if (sim)
		nqt_gate_destroy(&sim->gate);
	kfree(sim);
}

#endif /* NVMEQOS_TEST_SIMULATOR_H */
