// SPDX-License-Identifier: GPL-2.0
/* Ceilings, tenants, minimums, bursts, latency targets and hints. */
#include "case.h"
#include "fair.h"
#include "match.h"

/* Busy readers in one class, each with a volume of its own. */
static void volumes(struct setup *setup, struct dice *dice, int first, int count, unsigned int class)
{
	setup->duration = 11 * SECOND;
	setup->volumes_are_devices = true;
	for (int job = first; job < first + count; job++)
		setup->jobs[job] = (struct job) {
			deep_enough(setup, 4 * KIB, dice), .bytes = 4 * KIB, .class = class, .volume = job,
		};
}

static void ceiling(struct setup *setup, struct dice *dice)
{
	enum nqos_setting setting = dice_between(dice, 0, NQOS_CEILINGS - 1);
	unsigned int bytes = 512U << dice_between(dice, 0, 8), iops = dice_between(dice, 20, 3000);
	struct result ours;

	setup->disks[0] = (struct device_model) { SLOTS, 64, MS };
	volumes(setup, dice, 0, 1, GOLD);
	setup->jobs[0].bytes = bytes;
	setup->jobs[0].connections = 2;
	if (setting == NQOS_MAX_WRITE_BPS || (setting != NQOS_MAX_READ_BPS && dice_between(dice, 0, 1)))
		setup->jobs[0].op = dice_between(dice, NQOS_WRITE, NQOS_WRITE_ZEROES);
	setup->classes[GOLD][setting] = setting == NQOS_MAX_IOPS ? iops : (uint64_t)iops * bytes;
	simulate(setup, &ours);
	expect("the rate, % of the ceiling", 100 * ios_between(&ours, 0, 1, 11) / (10 * iops), 99, 101);
}

static void directions_are_apart(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = any_slots(dice);
	volumes(setup, dice, 0, 2, GOLD);
	setup->jobs[1].op = NQOS_WRITE;
	setup->jobs[1].volume = 0;
	setup->classes[GOLD][NQOS_MAX_WRITE_BPS] = 1;
	simulate(setup, &ours);
	expect("writes", ours.jobs[1].ios, 1, 1);
	expect("reads, % of the disk", 100 * ios_between(&ours, 0, 1, 11) / (10 * device_iops(setup->disks, 4 * KIB)),
	       90, INFINITY);
}

static void flows_under_a_ceiling(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = (struct device_model) { SLOTS, 64, dice_uniform(dice, 50 * US, MS) };
	volumes(setup, dice, 0, 2, GOLD);
	setup->jobs[0].depth = 4;
	setup->jobs[1].depth = 127;
	setup->jobs[dice_between(dice, 0, 1)].start = SECOND;
	setup->classes[GOLD][NQOS_MAX_IOPS] = dice_between(dice, 100, 1000);
	simulate(setup, &ours);
	expect("the share of depth 4 against 127, %",
	       100 * ios_between(&ours, 0, 1, 11) / (ios_between(&ours, 0, 1, 11) + ios_between(&ours, 1, 1, 11)),
	       45, 55);
}

static void tenants_per_volume(struct setup *setup, struct dice *dice)
{
	struct result ours;
	double mean = 0;

	setup->disks[0] = (struct device_model) { SLOTS, dice_between(dice, 2, 12), 10 * MS };
	volumes(setup, dice, 0, 3, GOLD);
	setup->jobs[0].depth = 12;
	setup->jobs[2].depth = 96;
	setup->jobs[3] = (struct job) { 96, .bytes = 4 * KIB, .class = BULK, .volume = 3 };
	setup->classes[GOLD][NQOS_PER] = NQOS_PER_VOLUME;
	simulate(setup, &ours);
	for (int job = 0; job < 4; job++)
		mean += ours.jobs[job].ios / 4;
	for (int job = 0; job < 4; job++)
		expect("each of three volumes and another class, % of even", 100 * ours.jobs[job].ios / mean, 95, 105);
}

static void ceiling_per_tenant(struct setup *setup, struct dice *dice)
{
	unsigned int iops = dice_between(dice, 50, 500);
	bool per_host = dice_between(dice, 0, 1);
	struct result ours;

	/* Two hosts each use two volumes. */
	setup->disks[0] = (struct device_model) { SLOTS, 64, MS };
	volumes(setup, dice, 0, 4, GOLD);
	for (int job = 0; job < 4; job++) {
		setup->jobs[job].host = per_host ? job / 2 : job % 2;
		setup->jobs[job].volume = per_host ? job % 2 : job / 2;
	}
	setup->classes[GOLD][NQOS_PER] = per_host ? NQOS_PER_HOST : NQOS_PER_VOLUME;
	setup->classes[GOLD][NQOS_MAX_IOPS] = iops;
	simulate(setup, &ours);
	for (int job = 0; job < 4; job += 2)
		expect("each tenant, % of the ceiling",
		       10 * (ios_between(&ours, job, 1, 11) + ios_between(&ours, job + 1, 1, 11)) / iops, 97, 103);
}

static void minimum(struct setup *setup, struct dice *dice)
{
	bool in_bytes = dice_between(dice, 0, 1);
	struct result ours;
	double iops;

	setup->disks[0] = any_slots(dice);
	iops = round(fmax(device_iops(setup->disks, 4 * KIB) * dice_uniform(dice, 0.2, 0.7), 80));
	volumes(setup, dice, 0, 1, GOLD);
	volumes(setup, dice, 1, (int)dice_between(dice, 2, 16), BULK);
	setup->classes[GOLD][NQOS_WEIGHT] = 1;
	setup->classes[GOLD][in_bytes ? NQOS_MIN_BPS : NQOS_MIN_IOPS] = (uint64_t)iops * (in_bytes ? 4 * KIB : 1);
	setup->classes[BULK][NQOS_PER] = NQOS_PER_VOLUME;
	simulate(setup, &ours);
	expect_mostly("its worst second after the first, % of the minimum",
	       100 * least_in_a_second(&ours, GOLD, 1, 11) / iops, 97, INFINITY, 6);
	expect("on average, % of the minimum", 10 * ios_between(&ours, GOLD, 1, 11) / iops, 97, 105);
}

/* Cache hits leave the window so large that the tenant never waits for it. */
static void minimum_in_a_large_window(struct setup *setup, struct dice *dice)
{
	struct result ours;
	double iops;

	setup->disks[0] = (struct device_model) { SLOTS, dice_between(dice, 4, 8), 20 * MS, .jitter = 0.5 };
	iops = round(0.75 * device_iops(setup->disks, 4 * KIB));
	volumes(setup, dice, 0, 3, BULK);
	setup->jobs[0].class = GOLD;
	setup->jobs[0].depth = 2 * setup->disks[0].width + 4;
	setup->jobs[0].start = setup->jobs[1].start = SECOND;
	setup->duration = 15 * SECOND;
	setup->jobs[2].depth = 120;
	setup->jobs[2].cached = true;
	setup->jobs[2].stop = SECOND;
	setup->classes[GOLD][NQOS_MIN_IOPS] = (uint64_t)iops;
	simulate(setup, &ours);
	expect_mostly("from 10 to 14 s after it starts, % of the minimum",
		      25 * ios_between(&ours, 0, 11, 15) / iops, 97, 105, 12);
}

static void minimum_counts_towards_share(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = any_slots(dice);
	volumes(setup, dice, 0, 1, GOLD);
	volumes(setup, dice, 1, 1, BULK);
	setup->classes[GOLD][NQOS_MIN_IOPS] = (uint64_t)(device_iops(setup->disks, 4 * KIB) / 4);
	simulate(setup, &ours);
	expect("share at equal weights, %", 100 * ours.jobs[0].ios / (ours.jobs[0].ios + ours.jobs[1].ios), 47, 53);
}

static void minimums_exceed_the_pool(struct setup *setup, struct dice *dice)
{
	double part = dice_uniform(dice, 0.2, 0.8), twice, gold;
	struct result ours;

	setup->disks[0] = any_slots(dice);
	twice = 2 * device_iops(setup->disks, 4 * KIB);
	volumes(setup, dice, 0, 1, GOLD);
	volumes(setup, dice, 1, 1, BULK);
	setup->jobs[dice_between(dice, 0, 1)].start = SECOND;
	setup->classes[GOLD][NQOS_MIN_IOPS] = (uint64_t)(twice * part);
	setup->classes[BULK][NQOS_MIN_IOPS] = (uint64_t)(twice * (1 - part));
	simulate(setup, &ours);
	gold = ios_between(&ours, GOLD, 1, 11);
	expect("share, % of the proportion", 100 * gold / (gold + ios_between(&ours, BULK, 1, 11)) / part, 95, 105);
}

static void burst(struct setup *setup, struct dice *dice)
{
	unsigned int iops = dice_between(dice, 100, 300), times = dice_between(dice, 2, 4);
	unsigned int unit = dice_between(dice, 0, 1) ? 4 * KIB : 1;
	struct result ours;

	setup->disks[0] = (struct device_model) { SLOTS, 64, MS };
	volumes(setup, dice, 0, 1, GOLD);
	setup->jobs[0].start = 20 * SECOND;
	setup->duration = 31 * SECOND;
	setup->classes[GOLD][unit > 1 ? NQOS_MAX_BPS : NQOS_MAX_IOPS] = (uint64_t)iops * unit;
	setup->classes[GOLD][unit > 1 ? NQOS_BURST_BPS : NQOS_BURST_IOPS] = (uint64_t)iops * unit * times;
	setup->classes[GOLD][NQOS_BURST_SECONDS] = 5;
	simulate(setup, &ours);
	expect("for 5 s, % of the burst", 100 * ios_between(&ours, 0, 20, 25) / (5 * iops * times), 95, 105);
	expect("then, % of the ceiling", 100 * ios_between(&ours, 0, 25, 31) / (6 * iops), 95, 105);
}

static void light_and_two_deep(struct setup *setup, struct dice *dice, double target_in_services)
{
	setup->disks[0] = any_slots(dice);
	setup->disks[0].width = max(setup->disks[0].width, 4U);
	setup->round_trip = 50 * US;
	volumes(setup, dice, 1, 2, BULK);
	setup->jobs[GOLD] = (struct job) { 16, .bytes = 4 * KIB, .rate = device_iops(setup->disks, 4 * KIB) / 10 };
	setup->classes[GOLD][NQOS_LATENCY_US] = (uint64_t)(target_in_services * setup->disks->service / US);
	setup->duration = 31 * SECOND;
}

static void latency_target(struct setup *setup, struct dice *dice)
{
	struct result ours;
	double ios;

	light_and_two_deep(setup, dice, 2);
	simulate(setup, &ours);
	ios = ours.jobs[0].ios + ours.jobs[1].ios + ours.jobs[2].ios;
	expect_mostly("p99, % of the target", 100 * ours.jobs[GOLD].p99 / (2 * setup->disks->service), 0, 110, 7);
	expect("the disk in use, %", 100 * ios / (31 * device_iops(setup->disks, 4 * KIB)), 70, INFINITY);
}

/* The window by itself does not come near this one. */
static void tight_target(struct setup *setup, struct dice *dice)
{
	struct result with, without;

	light_and_two_deep(setup, dice, 1.35);
	simulate(setup, &with);
	setup->classes[GOLD][NQOS_LATENCY_US] = 0;
	simulate(setup, &without);
	expect_mostly("p50, % of that without a target", 100 * with.jobs[GOLD].p50 / without.jobs[GOLD].p50, 0, 95, 10);
}

static void impossible_target(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = any_slots(dice);
	volumes(setup, dice, 1, 1, BULK);
	setup->jobs[GOLD] = (struct job) { 16, .bytes = 4 * KIB, .rate = 10, .start = SECOND };
	setup->classes[GOLD][NQOS_LATENCY_US] = 1;
	simulate(setup, &ours);
	expect("the other, % of the disk", 10 * ios_between(&ours, 1, 1, 11) / device_iops(setup->disks, 4 * KIB), 47,
	       INFINITY);
}

static void database_and_backup(struct setup *setup, struct dice *dice, unsigned int depth)
{
	setup->disks[0] = (struct device_model) { SLOTS, dice_between(dice, 2, 16), dice_uniform(dice, 4 * MS, 20 * MS) };
	volumes(setup, dice, 0, 2, GOLD);
	setup->jobs[0].depth = depth;
	setup->jobs[1] = (struct job) { 90, .bytes = 4 * KIB, .hint = NQOS_HINT_IDLE };
	setup->jobs[dice_between(dice, 0, 1)].start = SECOND;
	setup->classes[GOLD][NQOS_IONICE] = 1;
}

static void lone_reader_beside_idle(struct setup *setup, struct dice *dice)
{
	struct result ours, alone;

	database_and_backup(setup, dice, 1);
	simulate(setup, &ours);
	simulate_alone(setup, 0, &alone);
	expect_mostly("p99, times its p99 alone", ours.jobs[0].p99 / alone.jobs[0].p99, 0, 2.5, 6);
}

static void busy_reader_beside_idle(struct setup *setup, struct dice *dice)
{
	struct result ours;
	double disk;

	database_and_backup(setup, dice, 32);
	simulate(setup, &ours);
	disk = 10 * device_iops(setup->disks, 4 * KIB);
	expect("the reader, % of the disk", 100 * ios_between(&ours, 0, 1, 11) / disk, 85, INFINITY);
	expect("the backup, % of the disk", 100 * ios_between(&ours, 1, 1, 11) / disk, 1.5, INFINITY);
}

/* As on a disk that seeks, size takes no time, and nobody has measured the costs. */
static void large_idle_on_slots(struct setup *setup, struct dice *dice)
{
	struct result ours;

	database_and_backup(setup, dice, 1);
	setup->disks[0].width = dice_between(dice, 2, 4);
	setup->jobs[1].bytes = 128 * KIB;
	setup->duration = 31 * SECOND;
	simulate(setup, &ours);
	expect("p50, times the disk's own", ours.jobs[0].p50 / setup->disks->service, 0, 3);
}

static void idle_alone(struct setup *setup, struct dice *dice)
{
	struct result ours;

	database_and_backup(setup, dice, 1);
	setup->jobs[0].start = setup->duration;
	simulate(setup, &ours);
	expect("% of the disk", 10 * ios_between(&ours, 1, 1, 11) / device_iops(setup->disks, 4 * KIB), 95, INFINITY);
}

static void all_urgent(struct setup *setup, struct dice *dice)
{
	struct result ours;
	double gold;

	setup->disks[0] = any_slots(dice);
	gold_and_bulk(setup, dice, 4 * KIB, 4 * KIB);
	setup->jobs[BULK].hint = NQOS_HINT_LOW;
	setup->classes[BULK][NQOS_IONICE] = 1;
	simulate(setup, &ours);
	gold = ios_between(&ours, GOLD, 1, 11);
	expect_mostly("the other's share, %", 100 * gold / (gold + ios_between(&ours, BULK, 1, 11)), 77, 83, 3);
}

static void lower_the_burst(struct nqos_class **classes, struct dice *dice)
{
	mutex_lock(&nqos_lock);
	if (dice_between(dice, 0, 30) == 0)
		nqos_class_set(classes[GOLD], NQOS_BURST_IOPS, 1001);
	mutex_unlock(&nqos_lock);
}

static void burst_is_lowered(struct setup *setup, struct dice *dice)
{
	struct result ours;

	setup->disks[0] = (struct device_model) { SLOTS, 64, MS };
	volumes(setup, dice, 0, 1, GOLD);
	setup->classes[GOLD][NQOS_MAX_IOPS] = 1000;
	setup->classes[GOLD][NQOS_BURST_IOPS] = U64_MAX;
	setup->meddle = lower_the_burst;
	simulate(setup, &ours);
	expect("the worst second, % of the ceiling", least_in_a_second(&ours, 0, 1, 11) / 10, 97, 103);
}

/* 32 TiB take the tags half way round. */
static void tags_wrap(struct setup *setup, struct dice *dice)
{
	struct nqos_node root, idle, busy;
	struct nqos_ticket rare = { .leaf = &idle, .cost = 512 }, large = { .leaf = &busy, .cost = SZ_1G };

	nqos_fair_init(&root, NULL, 1, 0);
	nqos_fair_init(&idle, &root, 1, 0);
	nqos_fair_init(&busy, &root, 1, 0);
	for (unsigned int left = 1024 * dice_between(dice, 1, 128); left; left--) {
		nqos_fair_add(&large, 0);
		nqos_fair_take(&large);
	}
	nqos_fair_add(&large, 0);
	nqos_fair_add(&rare, 0);
	expect("the idle flow is next", nqos_fair_first(&root) == &rare, 1, 1);
}

static void change_something(struct nqos_class **classes, struct dice *dice)
{
	struct nqos_class *class = classes[dice_between(dice, 0, MAX_CLASSES - 1)];
	enum nqos_setting setting = dice_between(dice, 0, NQOS_SETTINGS - 1);
	uint64_t values[] = { 0, 0, 1, 2, 300, 10000, 3 * MIB, U32_MAX, U64_MAX };

	mutex_lock(&nqos_lock);
	nqos_class_set(class, setting, values[dice_between(dice, 0, ARRAY_SIZE(values) - 1)]);
	nqos_match_set_dscp(class, (int)dice_between(dice, 0, MAX_CLASSES + 1));
	mutex_unlock(&nqos_lock);
	allocations_to_failure = dice_between(dice, 0, 8);
}

/* simulate() itself asserts that every command comes back, and that no memory is left. */
static void anything_changes(struct setup *setup, struct dice *dice)
{
	struct result ours;
	double ios = 0;

	setup->disks[0] = any_slots(dice);
	setup->disks[1] = any_bandwidth(dice);
	setup->link_rate = 20 * MIB;
	setup->duration = 8 * SECOND;
	setup->meddle = change_something;
	for (int job = 0; job < 8; job++)
		setup->jobs[job] = (struct job) {
			dice_between(dice, 1, 40), dice_between(dice, 1, 2), 512U << dice_between(dice, 0, 11),
			dice_between(dice, 0, NQOS_OTHER), dice_between(dice, 0, NQOS_HINTS - 1),
			dice_between(dice, 0, MAX_CLASSES - 1), dice_between(dice, 0, 2), dice_between(dice, 0, 2),
			dice_between(dice, 0, 1), dice_uniform(dice, 0, 4 * SECOND) * job,
			dice_uniform(dice, SECOND, 12 * SECOND), .dies = dice_between(dice, 0, 8) * 3 * SECOND,
		};
	simulate(setup, &ours);
	for (int job = 0; job < 8; job++)
		ios += ours.jobs[job].ios;
	expect("commands served", ios, 1, INFINITY);
}

const struct sim_case limit_cases[] = {
	{ "each ceiling, Write Zeroes included", ceiling, 3 },
	{ "a ceiling on writes holds no read", directions_are_apart, 1 },
	{ "two flows under a ceiling", flows_under_a_ceiling, 3 },
	{ "each volume has the weight", tenants_per_volume, 3 },
	{ "each host or volume has the ceiling", ceiling_per_tenant, 3 },
	{ "a minimum at weight 1", minimum, 3 },
	{ "a minimum in a window that is too large", minimum_in_a_large_window, 3 },
	{ "a minimum counts towards the share", minimum_counts_towards_share, 3 },
	{ "minimums of twice the pool", minimums_exceed_the_pool, 3 },
	{ "a burst after rest", burst, 3 },
	{ "a latency target of twice the disk's own", latency_target, 3 },
	{ "a tight latency target", tight_target, 1 },
	{ "a latency target below the disk's own", impossible_target, 3 },
	{ "depth 1 beside an idle-class reader", lone_reader_beside_idle, 3 },
	{ "a busy reader beside an idle-class reader", busy_reader_beside_idle, 3 },
	{ "depth 1 beside idle-class reads of 128 KiB", large_idle_on_slots, 1 },
	{ "an idle-class reader alone", idle_alone, 5 },
	{ "a host marks everything as real-time", all_urgent, 3 },
	{ "a burst is lowered under load", burst_is_lowered, 1 },
	{ "a flow writes again when the tags have wrapped", tags_wrap, 1 },
	{ "settings change and memory runs out under any load", anything_changes, 10 },
	{}
};
