// SPDX-License-Identifier: GPL-2.0
/* Sharing between classes, on simulated disks and links. */
#include <linux/module.h>
#include <linux/sizes.h>

#include "../../kmod/target/gate.c"
#include "../../kmod/target/window.c"
#include "simulator.h"

#define SEEDS	2

#define EXPECT_NEAR(test, value, wanted, tolerance) \
	expect_near(test, __LINE__, value, wanted, tolerance)

static void expect_near(struct kunit *test, int line, s64 value, s64 wanted, s64 tolerance)
{
	KUNIT_EXPECT_LE_MSG(test, abs(value - wanted), tolerance, "line %d: %lld, not %lld",
			    line, value, wanted);
}

struct bottleneck {
	const char *name;
	struct sim_device device;
	u64 turnaround;
	u32 depth;		/* enough to keep it busy, with plenty to spare */
	u64 run;
	int loss;		/* per cent of the throughput that sharing may cost */
};

static const struct bottleneck bottlenecks[] = {
	{ "six slow slots", { .slots = 6, .service = 20 * MS }, MS, 24, 10 * SEC, 5 },
	{ "one slot", { .slots = 1, .service = 5 * MS }, MS, 16, 10 * SEC, 5 },
	{ "48 slots", { .slots = 48, .service = 10 * MS }, 200 * US, 128, 3 * SEC, 5 },
	{ "by the tick", { .slots = 1, .per_tick = 20, .delay = 5 * MS }, MS, 64, 5 * SEC, 5 },
	{ "link", { .slots = 1, .ps_per_byte = 200000, .delay = 2 * MS }, MS, 32, 5 * SEC, 5 },
	/* It has no knee: every further command in flight adds a little. */
	{ "flash dies", { .slots = 4, .random_slot = true, .service = 2 * MS }, 200 * US, 96,
	  5 * SEC, 20 },
};

static void bottleneck_name(const struct bottleneck *bottleneck, char *name)
{
	strscpy(name, bottleneck->name, KUNIT_PARAM_DESC_SIZE);
}

KUNIT_ARRAY_PARAM(bottleneck, bottlenecks, bottleneck_name);

static struct sim *sim_of(struct kunit *test, const struct bottleneck *b, u64 seed)
{
	return sim_new(test, &b->device, b->turnaround, seed);
}

/* What the device does for one class, which no gate holds back. */
static u64 unshared(struct kunit *test, const struct bottleneck *b, u32 depth, u64 time)
{
	struct sim *sim = sim_of(test, b, 0);
	struct sim_class *alone = sim_start(test, sim, 0, 100, depth, SZ_4K);

	sim_run(test, sim, SEC / 2);
	sim_run(test, sim, time);
	KUNIT_EXPECT_EQ(test, alone->longest_wait, 0);
	return alone->done;
}

static void shares_follow_weights_not_depth(struct kunit *test)
{
	const struct bottleneck *b = test->param_value;
	u64 capacity = unshared(test, b, 2 * b->depth, b->run);

	for (int seed = 0; seed < SEEDS; seed++) {
		struct sim *sim = sim_of(test, b, seed);
		struct sim_class *heavy = sim_start(test, sim, 0, 80, b->depth, SZ_4K);
		struct sim_class *light = sim_start(test, sim, 1, 20, b->depth << (2 * (seed % 2)),
						    SZ_4K);

		sim_run(test, sim, 2 * SEC);
		sim_run(test, sim, b->run);
		EXPECT_NEAR(test, 100 * heavy->done / (heavy->done + light->done), 80, 2);
		EXPECT_NEAR(test, 100 * (heavy->done + light->done) / capacity, 100, b->loss);
	}
}

/* Its commands are all in flight or on their way, so it never waits at the gate. */
static void a_shallow_class_gets_its_share(struct kunit *test)
{
	struct sim *sim = sim_of(test, &bottlenecks[0], 11);
	struct sim_class *heavy = sim_start(test, sim, 0, 80, 7, SZ_4K);
	struct sim_class *light = sim_start(test, sim, 1, 20, 96, SZ_4K);

	sim_run(test, sim, 3 * SEC);
	sim_run(test, sim, 5 * SEC);
	EXPECT_NEAR(test, 100 * heavy->done / (heavy->done + light->done), 80, 3);
	EXPECT_NEAR(test, 100 * (heavy->done + light->done) / 1500, 100, 10);
}

static void three_classes_and_a_change_of_weight(struct kunit *test)
{
	static const u32 weights[] = { 60, 30, 10 };
	struct sim *sim = sim_of(test, &bottlenecks[0], 1);

	for (int i = 0; i < 3; i++)
		sim_start(test, sim, i, weights[i], 32, SZ_4K);

	for (int turn = 0; turn < 3; turn++) {
		u64 all;

		for (int i = 0; i < 3; i++)
			sim->class[i].weight = weights[(i + turn) % 3];
		sim_run(test, sim, turn ? SEC / 5 : 2 * SEC);
		sim_run(test, sim, 3 * SEC);

		all = sim->class[0].done + sim->class[1].done + sim->class[2].done;
		for (int i = 0; i < 3; i++)
			EXPECT_NEAR(test, 100 * sim->class[i].done / all, sim->class[i].weight, 2);
	}
}

static void big_commands_gain_little(struct kunit *test)
{
	static const struct sim_device link = { .slots = 1, .ps_per_byte = 40000, .delay = MS };
	struct sim *sim = sim_new(test, &link, MS, 2);
	struct sim_class *small = sim_start(test, sim, 0, 100, 32, SZ_16K);
	struct sim_class *big = sim_start(test, sim, 1, 100, 32, SZ_128K);
	u64 bytes;

	sim_run(test, sim, 2 * SEC);
	sim_run(test, sim, 5 * SEC);
	bytes = small->done * SZ_16K + big->done * SZ_128K;
	EXPECT_NEAR(test, 100 * small->done * SZ_16K / bytes, 50, 6);
	EXPECT_NEAR(test, 100 * bytes / (5 * 25000000), 100, 10);
}

static void a_lone_command_stays_quick(struct kunit *test)
{
	const struct bottleneck *b = &bottlenecks[0];
	u64 capacity = unshared(test, b, 64, b->run);

	for (int seed = 0; seed < SEEDS; seed++) {
		struct sim *sim = sim_of(test, b, seed);
		struct sim_class *bulk = sim_start(test, sim, 0, 100, 64, SZ_4K);
		struct sim_class *lone;

		sim_run(test, sim, SEC);
		lone = sim_start(test, sim, 1, 100, 1, SZ_4K);
		lone->slow = 3 * b->device.service;
		sim_run(test, sim, 2 * SEC);
		sim_run(test, sim, b->run);

		KUNIT_EXPECT_GT(test, lone->done, 200);
		KUNIT_EXPECT_LE(test, 100 * lone->nr_slow, lone->done);
		EXPECT_NEAR(test, 100 * bulk->done / (capacity - lone->done), 100, 10);
	}
}

static void an_idle_class_leaves_everything(struct kunit *test)
{
	const struct bottleneck *b = test->param_value;
	u64 capacity = unshared(test, b, b->depth, SEC);
	struct sim *sim = sim_of(test, b, 3);
	struct sim_class *heavy = sim_start(test, sim, 0, 80, b->depth, SZ_4K);
	struct sim_class *light = sim_start(test, sim, 1, 20, b->depth, SZ_4K);

	sim_run(test, sim, 2 * SEC);
	heavy->idle = true;
	sim_run(test, sim, SEC);
	KUNIT_EXPECT_FALSE(test, sim->gate.limiting);
	sim_run(test, sim, SEC);
	EXPECT_NEAR(test, 100 * light->done / capacity, 100, 5);
}

static void being_idle_earns_nothing(struct kunit *test)
{
	struct sim *sim = sim_of(test, &bottlenecks[0], 4);
	struct sim_class *steady = sim_start(test, sim, 0, 100, 32, SZ_4K);
	struct sim_class *late = sim_start(test, sim, 1, 100, 1, SZ_4K);

	sim_run(test, sim, 20 * SEC);
	sim_start(test, sim, 1, 100, 64, SZ_4K);
	sim_run(test, sim, 2 * SEC);
	EXPECT_NEAR(test, 100 * late->done / (late->done + steady->done), 50, 3);
}

static void the_window_follows_the_device(struct kunit *test)
{
	static const unsigned int slots[] = { 4, 32, 4 };
	struct sim *sim = sim_of(test, &bottlenecks[0], 5);
	struct sim_class *heavy = sim_start(test, sim, 0, 80, 96, SZ_4K);
	struct sim_class *light = sim_start(test, sim, 1, 20, 96, SZ_4K);

	for (int i = 0; i < ARRAY_SIZE(slots); i++) {
		sim->device.slots = slots[i];
		sim_run(test, sim, 10 * SEC);
		sim_run(test, sim, 4 * SEC);
		EXPECT_NEAR(test, 100 * (heavy->done + light->done) / (slots[i] * 200), 100, 10);
		KUNIT_EXPECT_LE(test, sim->gate.window.size, 3 * slots[i] * (SZ_4K + SIM_OVERHEAD));
	}
}

static void light_load_is_left_alone(struct kunit *test)
{
	const struct bottleneck *b = &bottlenecks[2];
	u64 capacity = unshared(test, b, 16, 10 * SEC);
	struct sim *sim = sim_of(test, b, 6);
	struct sim_class *heavy = sim_start(test, sim, 0, 80, 8, SZ_4K);
	struct sim_class *light = sim_start(test, sim, 1, 20, 8, SZ_4K);

	sim_run(test, sim, 2 * SEC);
	sim_run(test, sim, 10 * SEC);
	EXPECT_NEAR(test, 100 * (heavy->done + light->done) / capacity, 100, 3);
}

static void no_weight_holds_for_five_seconds(struct kunit *test)
{
	struct sim *sim = sim_of(test, &bottlenecks[0], 7);
	struct sim_class *heavy = sim_start(test, sim, 0, 10000, 64, SZ_4K);
	struct sim_class *light = sim_start(test, sim, 1, 1, 32, SZ_4K);

	sim_run(test, sim, 20 * SEC);
	KUNIT_EXPECT_GT(test, light->longest_wait, 4 * SEC);
	KUNIT_EXPECT_LT(test, light->longest_wait, 5 * SEC);
	KUNIT_EXPECT_GT(test, heavy->done, 20 * light->done);
}

/* A host on a slow link, and one whose cable is cut, in the heavier class. */
static void a_slow_host_keeps_nobody_out(struct kunit *test)
{
	static const u64 own_link[] = { 50 * MS, 1000 * SEC };
	const struct bottleneck *b = &bottlenecks[5];
	u64 capacity = unshared(test, b, 32, 3 * SEC);

	for (int i = 0; i < ARRAY_SIZE(own_link); i++) {
		struct sim *sim = sim_of(test, b, 8);
		struct sim_class *slow = sim_start(test, sim, 0, 80, 64, SZ_4K);
		struct sim_class *other = sim_start(test, sim, 1, 20, 32, SZ_4K);

		sim_run(test, sim, 2 * SEC);
		slow->own_link = own_link[i];
		sim_run(test, sim, 4 * SEC);
		sim_run(test, sim, 3 * SEC);
		EXPECT_NEAR(test, 100 * other->done / capacity, 100, b->loss);
	}
}

/* The device needs two commands. Its hosts take as long over each as it does over 30. */
static void a_quick_device_gets_batches_and_keeps_shares(struct kunit *test)
{
	static const struct sim_device quick = { .slots = 1, .service = 50 * US };
	struct sim *sim = sim_new(test, &quick, 1500 * US, 12);
	struct sim_class *heavy = sim_start(test, sim, 0, 80, 34, SZ_4K);
	struct sim_class *light = sim_start(test, sim, 1, 20, 64, SZ_4K);

	sim_run(test, sim, 3 * SEC);
	sim_run(test, sim, SEC);
	KUNIT_EXPECT_GE(test, sim->gate.window.size, 16 * (SZ_4K + SIM_OVERHEAD));
	EXPECT_NEAR(test, 100 * heavy->done / (heavy->done + light->done), 80, 3);
	EXPECT_NEAR(test, (heavy->done + light->done) / 200, 100, 5);
}

static void a_batch_window_grows_for_big_commands(struct kunit *test)
{
	static const struct sim_device quick = { .slots = 1, .ps_per_byte = 20000 };
	struct sim *sim = sim_new(test, &quick, 100 * US, 13);
	struct sim_class *heavy = sim_start(test, sim, 0, 80, 32, SZ_4K);
	struct sim_class *light = sim_start(test, sim, 1, 20, 32, SZ_4K);

	sim_run(test, sim, 2 * SEC);
	KUNIT_EXPECT_TRUE(test, sim->gate.window.padded);

	sim->device.slots = 8;
	heavy->bytes = SZ_128K;
	light->bytes = SZ_128K;
	sim_run(test, sim, 3 * SEC);
	sim_run(test, sim, SEC);
	/* Eight at a time, of 2.62 ms each. */
	EXPECT_NEAR(test, 100 * (heavy->done + light->done) / 3050, 100, 10);
}

static void a_link_limits_only_between_disks(struct kunit *test)
{
	struct sim *sim = sim_of(test, &bottlenecks[0], 0);
	struct nqt_ticket ticket[3] = {};

	nqt_gate_init(&sim->gate, true);
	for (int i = 0; i < ARRAY_SIZE(ticket); i++) {
		KUNIT_EXPECT_FALSE(test, sim->gate.limiting);
		ticket[i].class_id = i;
		ticket[i].weight = 1;
		ticket[i].cost = SZ_4K;
		ticket[i].disk = &ticket[i / 2];
		KUNIT_ASSERT_EQ(test, nqt_gate_add(&sim->gate, &ticket[i], SEC), 0);
	}
	KUNIT_EXPECT_TRUE(test, sim->gate.limiting);
}

/* However they come and go, nothing is lost and nothing stays behind. */
static void classes_come_and_go(struct kunit *test)
{
	struct sim *sim = sim_of(test, &bottlenecks[0], 9);
	u64 evicted = 0;

	/* Tags wrap in the course of this. */
	sim->gate.virtual_time = -(1ULL << 28);

	for (int i = 0; i < 40; i++) {
		struct sim_class *leaver = &sim->class[sim_random(sim, i + 1)];

		sim_start(test, sim, i, 1 + sim_random(sim, 1000), 1 + sim_random(sim, 40),
			  SZ_512 << sim_random(sim, 9));
		leaver->idle = true;
		leaver->evicted = sim_random(sim, 2);
		sim_run(test, sim, sim_random(sim, 300) * MS);
	}
	for (int i = 0; i < 40; i++) {
		KUNIT_EXPECT_LT(test, sim->class[i].longest_wait, 5 * SEC);
		sim->class[i].idle = true;
		evicted += sim->class[i].nr_evicted;
	}
	sim_run(test, sim, 12 * SEC);

	KUNIT_EXPECT_GT(test, evicted, 0);
	KUNIT_EXPECT_LT(test, sim->gate.virtual_time, 1ULL << 62);
	KUNIT_EXPECT_EQ(test, sim->gate.level, 0);
	KUNIT_EXPECT_EQ(test, sim->gate.nr_busy, 0);
	KUNIT_EXPECT_FALSE(test, nqt_gate_sweep(&sim->gate, &sim->sweep, sim->now));
}

/*
 * 100 classes, each with a command on each of 64 queues. A gate knows nothing of
 * queues, and once classes fall idle it keeps nothing of them that could cost.
 */
static void a_million_iops_and_a_hundred_classes(struct kunit *test)
{
	static const struct sim_device fast = { .slots = 1, .service = US, .delay = 60 * US };
	struct sim *sim = sim_new(test, &fast, 10 * US, 10);
	u64 all = 0;

	for (int i = 0; i < SIM_MAX_CLASSES; i++)
		sim_start(test, sim, i, 100 + 100 * (i % 2), 64, SZ_4K);
	sim_run(test, sim, 200 * MS);
	sim_run(test, sim, 150 * MS);

	for (int i = 0; i < SIM_MAX_CLASSES; i++)
		all += sim->class[i].done;
	EXPECT_NEAR(test, all, 150000, 15000);
	for (int i = 0; i < SIM_MAX_CLASSES; i++)
		EXPECT_NEAR(test, sim->class[i].done, all * sim->class[i].weight / 15000, 20);

	for (int i = 2; i < SIM_MAX_CLASSES; i++)
		sim->class[i].idle = true;
	sim_run(test, sim, 20 * MS);
	sim->device.service = MS;
	sim_run(test, sim, 3 * SEC);
	KUNIT_EXPECT_EQ(test, sim->gate.nr_flows, 2);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(shares_follow_weights_not_depth, bottleneck_gen_params),
	KUNIT_CASE_PARAM(an_idle_class_leaves_everything, bottleneck_gen_params),
	KUNIT_CASE(a_shallow_class_gets_its_share),
	KUNIT_CASE(three_classes_and_a_change_of_weight),
	KUNIT_CASE(big_commands_gain_little),
	KUNIT_CASE(a_lone_command_stays_quick),
	KUNIT_CASE(being_idle_earns_nothing),
	KUNIT_CASE(the_window_follows_the_device),
	KUNIT_CASE(light_load_is_left_alone),
	KUNIT_CASE(no_weight_holds_for_five_seconds),
	KUNIT_CASE(a_slow_host_keeps_nobody_out),
	KUNIT_CASE(a_quick_device_gets_batches_and_keeps_shares),
	KUNIT_CASE(a_batch_window_grows_for_big_commands),
	KUNIT_CASE(a_link_limits_only_between_disks),
	KUNIT_CASE(classes_come_and_go),
	KUNIT_CASE_SLOW(a_million_iops_and_a_hundred_classes),
	{}
};

static struct kunit_suite suite = {
	.name = "nvmeqos-gate",
	.init = sim_init,
	.exit = sim_exit,
	.test_cases = cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("KUnit tests of nvmeqos: the gate");
MODULE_LICENSE("GPL");
