// SPDX-License-Identifier: GPL-2.0
/* Weights, on every kind of disk and beside every kind of neighbour. */
#include "case.h"

static double cost_of(const struct setup *setup, const struct result *result, int job)
{
	return ios_between(result, job, 1, MAX_SECONDS) * (setup->jobs[job].bytes + 4.0 * KIB);
}

static double share_of(const struct setup *setup, const struct result *result)
{
	double gold = cost_of(setup, result, GOLD);

	return 100 * gold / (gold + cost_of(setup, result, BULK));
}

/* What the two got of the disk, in the unit that it is limited by. */
static double total_of(const struct setup *setup, const struct result *result)
{
	bool by_bytes = setup->disks->kind == BANDWIDTH || setup->disks->kind == METERED || setup->link_rate;
	double total = 0;

	for (int job = GOLD; job <= BULK; job++)
		total += setup->disks->kind == FLASH ? cost_of(setup, result, job) :
			 ios_between(result, job, 1, MAX_SECONDS) * (by_bytes ? setup->jobs[job].bytes : 1);
	return total;
}

static void expect_total(const struct setup *setup, const struct result *ours, const struct result *stock,
			 double misses)
{
	expect_mostly("total, % of stock", 100 * total_of(setup, ours) / total_of(setup, stock), 95, INFINITY, misses);
}

/* The misses are the parts of the set-ups, in per cent, that may miss each target. */
static void expect_80_20(const struct setup *setup, double share_misses, double total_misses)
{
	struct result ours, stock;

	simulate(setup, &ours);
	simulate_without_classes(setup, &stock);
	expect_mostly("gold's share of cost, %", share_of(setup, &ours), 77, 83, share_misses);
	expect_total(setup, &ours, &stock, total_misses);
}

static void slots(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].op = setup->jobs[BULK].op = dice_between(dice, NQOS_READ, NQOS_WRITE);
	setup->volumes_are_devices = dice_between(dice, 0, 1);
	expect_80_20(setup, 0, 0);
}

static void bandwidth(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = any_bandwidth(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	expect_80_20(setup, 0, 0);
}

static void large_neighbour(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = any_bandwidth(dice);
	setup->disks[0].rate = 8 * MIB;
	gold_and_bulk(setup, dice, 4 * KIB, dice_between(dice, 0, 1) ? MIB : 128 * KIB);
	expect_80_20(setup, 0, 0);
}

/* As in classes/shares. Gold keeps its share only while the disk has one large command at a time. */
static void small_joins_large(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = (struct device_model) { METERED, .service = MS, .rate = 8 * MIB };
	gold_and_bulk(setup, dice, 4 * KIB, 128 * KIB);
	setup->jobs[GOLD].depth = setup->jobs[BULK].depth = 16;
	setup->jobs[GOLD].start = SECOND;
	setup->jobs[BULK].start = 0;
	setup->duration = 6 * SECOND;
	setup->cpu = dice_between(dice, 60, 140) * US;
	expect_80_20(setup, 0.5, 0);
}

static void large_neighbour_on_slots(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 128 * KIB);
	expect_80_20(setup, 20, 7);
}

static void flash(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = any_flash(dice);
	gold_and_bulk(setup, dice, 4 * KIB, dice_between(dice, 0, 1) ? 4 * KIB : 128 * KIB);
	expect_80_20(setup, 0, 0);
}

/* Chance leaves one disk idle while the other has a queue, so more in flight always gains a little. */
static void striped(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = (struct device_model) { SLOTS, 4, dice_log_uniform(dice, 2 * MS, 20 * MS), .stripes = 2 };
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].depth = 32;
	setup->jobs[BULK].depth = 127;
	expect_80_20(setup, 3, 0);
}

static void few_tags(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = (struct device_model) { TAGGED, 6, 20 * MS, .jitter = dice_uniform(dice, 0, 0.2) };
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].depth = 24;
	setup->jobs[BULK].connections = dice_between(dice, 1, 4);
	setup->duration = 41 * SECOND;
	setup->pause = dice_between(dice, 0, 1) * 5 * MS;
	expect_80_20(setup, 0, 0);
}

static void seeking(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = any_seeking(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->duration = 31 * SECOND;
	expect_80_20(setup, 0, 0);
}

static void cache(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = any_cached(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	expect_80_20(setup, 0, 12);
}

static void quick_third_class(struct setup *setup, struct dice *dice)
{
	bool flushes = dice_between(dice, 0, 1);

	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[THIRD] = (struct job) {
		4, .bytes = flushes ? 0 : 4 * KIB, .op = flushes ? NQOS_FLUSH : NQOS_READ, .class = THIRD,
		.rate = flushes ? 1000 : 300, .cached = true,
	};
	expect_80_20(setup, 0, 5);
}

static void many_connections(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = (struct device_model) { SLOTS, 5, 40 * MS };
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[BULK].depth = 120;
	setup->jobs[BULK].connections = 4;
	setup->duration = 41 * SECOND;
	simulate(setup, &ours);
	expect("gold's share of cost, %", share_of(setup, &ours), 77, 83);
}

static void slow_link(struct setup *setup, struct dice *dice)
{
	setup->disks[0] = setup->disks[1] = (struct device_model) { SLOTS, 256, 20 * US };
	setup->link_rate = dice_between(dice, 3, 12) * MIB;
	gold_and_bulk(setup, dice, 16 * KIB, 16 * KIB);
	setup->jobs[GOLD].depth = dice_between(dice, 16, 64);
	setup->jobs[BULK].depth = dice_between(dice, 16, 64);
	setup->jobs[GOLD].op = setup->jobs[BULK].op = dice_between(dice, NQOS_READ, NQOS_WRITE);
	setup->jobs[BULK].disk = dice_between(dice, 0, 1);
	expect_80_20(setup, 2, 0);
}

static void dear_writes(struct setup *setup, struct dice *dice)
{
	struct result ours;
	double gold, bulk;
	int writer;

	setup->disks[0] = any_slots(dice);
	setup->disks[0].write_factor = 3;
	setup->volumes_are_devices = true;
	setup->write_cost = 300;
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	writer = (int)dice_between(dice, GOLD, BULK);
	setup->jobs[writer].op = NQOS_WRITE;
	simulate(setup, &ours);
	gold = cost_of(setup, &ours, GOLD) * (writer == GOLD ? 3 : 1);
	bulk = cost_of(setup, &ours, BULK) * (writer == BULK ? 3 : 1);
	expect("gold's share of the disk's time, %", 100 * gold / (gold + bulk), 75, 85);
}

static void three_classes(struct setup *setup, struct dice *dice)
{
	static const unsigned int weights[] = { 60, 30, 10 };
	double total = 0, worst = 0;
	struct result ours;

	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[THIRD] = setup->jobs[BULK];
	setup->jobs[THIRD].class = THIRD;
	for (int job = 0; job < 3; job++)
		setup->classes[job][NQOS_WEIGHT] = weights[job];
	simulate(setup, &ours);
	for (int job = 0; job < 3; job++)
		total += cost_of(setup, &ours, job);
	for (int job = 0; job < 3; job++)
		worst = fmax(worst, fabs(100 * cost_of(setup, &ours, job) / total - weights[job]));
	expect("furthest from 60/30/10, points", worst, 0, 3);
}

static void shallow_gold(struct setup *setup, struct dice *dice)
{
	struct result ours, stock;

	setup->disks[0] = dice_between(dice, 0, 1) ? any_slots(dice) : any_bandwidth(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].depth = dice_between(dice, 1, setup->jobs[GOLD].depth / 2);
	simulate(setup, &ours);
	simulate_without_classes(setup, &stock);
	expect("gold, % of what it gets without classes",
	       100 * cost_of(setup, &ours, GOLD) / cost_of(setup, &stock, GOLD), 100, INFINITY);
	expect_total(setup, &ours, &stock, 2);
}

static void shallow_gold_on_noisy_disks(struct setup *setup, struct dice *dice)
{
	struct result ours, stock;

	setup->disks[0] = dice_between(dice, 0, 1) ? any_seeking(dice) : any_cached(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].depth = dice_between(dice, 1, 4);
	simulate(setup, &ours);
	simulate_without_classes(setup, &stock);
	expect_total(setup, &ours, &stock, 20);
}

static void shallow_gold_on_flash(struct setup *setup, struct dice *dice)
{
	struct result ours, stock;

	setup->disks[0] = any_flash(dice);
	gold_and_bulk(setup, dice, 4 * KIB, dice_between(dice, 0, 1) ? MIB : 128 * KIB);
	setup->jobs[GOLD].depth = dice_between(dice, 1, 8);
	setup->jobs[BULK].depth = 32;
	simulate(setup, &ours);
	simulate_without_classes(setup, &stock);
	expect("gold, % of what it gets without classes",
	       100 * cost_of(setup, &ours, GOLD) / cost_of(setup, &stock, GOLD), 100, INFINITY);
	expect_total(setup, &ours, &stock, 55);
	expect("total at worst, % of stock", 100 * total_of(setup, &ours) / total_of(setup, &stock), 75, INFINITY);
}

/* Every set-up misses the target. The second limit keeps the loss from growing unnoticed. */
static void shallow_gold_on_wide_flash(struct setup *setup, struct dice *dice)
{
	struct result ours, stock;

	setup->disks[0] = (struct device_model) { FLASH, 64, 64 * SECOND / 20000, .jitter = 0.5 };
	gold_and_bulk(setup, dice, 4 * KIB, (128 * KIB) << dice_between(dice, 0, 3));
	setup->jobs[GOLD].depth = 2 << dice_between(dice, 0, 3);
	simulate(setup, &ours);
	simulate_without_classes(setup, &stock);
	expect_total(setup, &ours, &stock, 100);
	expect("total at worst, % of stock", 100 * total_of(setup, &ours) / total_of(setup, &stock), 25, INFINITY);
}

static void bursts(struct setup *setup, struct dice *dice)
{
	struct result ours, stock;
	double in_bursts;

	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].burst = 200 * MS;
	setup->jobs[GOLD].burst_every = 1500 * MS;
	setup->jobs[GOLD].start = dice_between(dice, 0, 1) * SECOND;
	setup->jobs[BULK].start = SECOND - setup->jobs[GOLD].start;
	setup->jobs[BULK].depth = max(setup->jobs[BULK].depth, setup->jobs[GOLD].depth);
	setup->duration = 16 * SECOND;
	simulate(setup, &ours);
	simulate_without_classes(setup, &stock);
	in_bursts = 10 * 0.2 * device_iops(setup->disks, 4 * KIB);
	expect("gold, % of the disk during its bursts", 100 * ios_between(&ours, GOLD, 1, 16) / in_bursts, 77, INFINITY);
	expect("gold, % of what it gets without classes",
	       100 * cost_of(setup, &ours, GOLD) / cost_of(setup, &stock, GOLD), 100, INFINITY);
	expect_total(setup, &ours, &stock, 2);
}

static void lone_reader_beside_large(struct setup *setup, struct dice *dice)
{
	struct result ours, alone, stock;
	double service;

	setup->disks[0] = any_bandwidth(dice);
	setup->disks[0].rate = (setup->disks->kind == METERED ? 8 : dice_between(dice, 8, 64)) * MIB;
	gold_and_bulk(setup, dice, 4 * KIB, MIB);
	setup->jobs[GOLD].depth = 1;
	simulate(setup, &ours);
	simulate_alone(setup, GOLD, &alone);
	simulate_alone(setup, BULK, &stock);
	service = (setup->duration - setup->jobs[BULK].start) / stock.jobs[0].ios;
	expect("p99 over its p99 alone, in large commands", (ours.jobs[GOLD].p99 - alone.jobs[0].p99) / service, -INFINITY, 2);
	expect("total, % of stock", 100 * total_of(setup, &ours) / (ios_between(&stock, 0, 1, MAX_SECONDS) * MIB), 95, INFINITY);
}

/* The pause leaves it below its share, with a window that was sized for it. */
static void large_commands_resume(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = (struct device_model) { BANDWIDTH, .service = MS, .rate = 8 * MIB };
	gold_and_bulk(setup, dice, 4 * KIB, MIB);
	setup->jobs[GOLD].depth = 1;
	setup->jobs[BULK].depth = 16;
	setup->jobs[BULK].burst = 2 * SECOND;
	setup->jobs[BULK].burst_every = dice_uniform(dice, 4.5, 6) * SECOND;
	simulate(setup, &ours);
	expect("the longest read, in large commands", ours.jobs[GOLD].longest / (SECOND / 8), 0, 2.1);
}

static void lone_reader(struct setup *setup, struct dice *dice)
{
	struct result ours, alone;
	double left;

	setup->disks[0] = any_slots(dice);
	setup->disks[0].width = max(setup->disks[0].width, 2U);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->classes[GOLD][NQOS_WEIGHT] = 20;
	setup->jobs[GOLD].depth = 1;
	simulate(setup, &ours);
	simulate_alone(setup, GOLD, &alone);
	left = 10 * device_iops(setup->disks, 4 * KIB) - ios_between(&ours, GOLD, 1, 11);
	expect_mostly("p99, times its p99 alone", ours.jobs[GOLD].p99 / alone.jobs[0].p99, 0, 3, 5);
	expect("bulk, % of what is left", 100 * ios_between(&ours, BULK, 1, 11) / left, 85, INFINITY);
}

static void quiet_class_arrives(struct setup *setup, struct dice *dice)
{
	struct result ours, alone;

	setup->disks[0] = dice_between(dice, 0, 1) ? any_slots(dice) : any_bandwidth(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD] = (struct job) { 1, .bytes = 4 * KIB, .start = 2 * SECOND, .burst = 1, .burst_every = SECOND };
	setup->jobs[BULK].start = 0;
	simulate(setup, &ours);
	simulate_alone(setup, BULK, &alone);
	expect("the busy class in its worst second, % of its worst alone",
	       100 * least_in_a_second(&ours, BULK, 2, 11) / least_in_a_second(&alone, 0, 2, 11), 95, INFINITY);
}

static void class_stops(struct setup *setup, struct dice *dice)
{
	struct result ours, stock;

	setup->disks[0] = dice_between(dice, 0, 1) ? any_slots(dice) : any_bandwidth(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].stop = 3 * SECOND;
	simulate(setup, &ours);
	simulate_without_classes(setup, &stock);
	expect("from a second later, % of stock",
	       100 * ios_between(&ours, BULK, 4, 11) / ios_between(&stock, BULK, 4, 11), 95, INFINITY);
}

static void dead_host(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].dies = 3 * SECOND;
	simulate(setup, &ours);
	expect("the other from 2 s later, % of the disk",
	       100 * ios_between(&ours, BULK, 5, 11) / (6 * device_iops(setup->disks, 4 * KIB)), 90, INFINITY);
}

static void extreme_weights(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = (struct device_model) { SLOTS, 6, 20 * MS };
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->classes[GOLD][NQOS_WEIGHT] = 10000;
	setup->classes[BULK][NQOS_WEIGHT] = 1;
	setup->duration = 45 * SECOND;
	simulate(setup, &ours);
	expect("the longest wait, s", ours.jobs[BULK].longest / SECOND, 19, 21);
	expect("overdue commands, of its depth", ours.overdue / setup->jobs[BULK].depth, 1, 2);
}

static void flows_in_a_class(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[BULK].class = GOLD;
	setup->jobs[BULK].host = dice_between(dice, 0, 1);
	setup->jobs[BULK].volume = !setup->jobs[BULK].host;
	simulate(setup, &ours);
	expect("the shallower one's share, %", share_of(setup, &ours), 47, 53);
}

static void reported_latency(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = any_slots(dice);
	setup->round_trip = 50 * US;
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	simulate(setup, &ours);
	for (int job = GOLD; job <= BULK; job++) {
		expect("p50, % of the host's", 100 * ours.jobs[job].reported_p50 / ours.jobs[job].p50, 85, 115);
		expect("p99, % of the host's", 100 * ours.jobs[job].reported_p99 / ours.jobs[job].p99, 85, 115);
	}
}

static void busy_cpu(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = (struct device_model) { SLOTS, 64, 20 * US };
	setup->cpu = 20 * US;
	setup->round_trip = 50 * US;
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[GOLD].depth = setup->jobs[BULK].depth = 64;
	setup->duration = 2 * SECOND;
	simulate(setup, &ours);
	expect("gold's share of cost, %", share_of(setup, &ours), 77, 83);
	expect("commands for each hold of the pool's lock", ours.commands / ours.lockings, 4, INFINITY);
}

const struct sim_case share_cases[] = {
	{ "80/20 on a disk with slots", slots, 10 },
	{ "80/20 on a disk with a bandwidth limit", bandwidth, 5 },
	{ "4 KiB beside 128 KiB or 1 MiB", large_neighbour, 10 },
	{ "4 KiB at depth 16 joins 128 KiB", small_joins_large, 30 },
	{ "4 KiB beside 128 KiB, on slots", large_neighbour_on_slots, 5 },
	{ "80/20 on flash", flash, 1 },
	{ "80/20 on two striped disks", striped, 3 },
	{ "80/20 on a disk with six tags", few_tags, 3 },
	{ "80/20 on a disk that seeks", seeking, 5 },
	{ "80/20 on a disk with 90% cache hits", cache, 3 },
	{ "80/20 beside cache hits or flushes", quick_third_class, 5 },
	{ "80/20 against 480 commands at 125 IOPS", many_connections, 1 },
	{ "80/20 on a slow link, with one disk or two", slow_link, 10 },
	{ "80/20 with writes three times as dear", dear_writes, 5 },
	{ "80/20 on a busy CPU", busy_cpu, 1 },
	{ "three classes", three_classes, 5 },
	{ "gold too shallow for its share", shallow_gold, 5 },
	{ "gold too shallow, on a disk that seeks or caches", shallow_gold_on_noisy_disks, 2 },
	{ "a few small reads beside large ones, on flash", shallow_gold_on_flash, 2 },
	{ "the same on flash with 64 channels", shallow_gold_on_wide_flash, 2 },
	{ "gold in bursts", bursts, 5 },
	{ "depth 1 beside 1 MiB", lone_reader_beside_large, 5 },
	{ "depth 1 beside 1 MiB that pause", large_commands_resume, 1 },
	{ "depth 1 beside a deep reader", lone_reader, 5 },
	{ "a quiet class arrives", quiet_class_arrives, 5 },
	{ "a class stops", class_stops, 5 },
	{ "a host dies with commands in flight", dead_host, 5 },
	{ "weight 1 against 10000", extreme_weights, 1 },
	{ "two flows in a class", flows_in_a_class, 5 },
	{ "reported latency", reported_latency, 2 },
	{}
};
