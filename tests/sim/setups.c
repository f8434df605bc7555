// SPDX-License-Identifier: GPL-2.0
/* Parts that cases make their set-ups of, and figures that they take from results. */
#include "case.h"

/* Disks are slow, since the time to simulate goes by the command. */
struct device_model any_slots(struct dice *dice)
{
	unsigned int slots = (unsigned int)dice_log_uniform(dice, 1, 49);
	double iops = dice_log_uniform(dice, fmax(120, 24 * slots), 1500);

	return (struct device_model) {
		SLOTS, slots, slots * SECOND / iops, .jitter = dice_between(dice, 0, 1) * 0.3,
	};
}

struct device_model any_bandwidth(struct dice *dice)
{
	return (struct device_model) {
		dice_between(dice, 0, 1) ? BANDWIDTH : METERED,
		.service = dice_log_uniform(dice, 50 * US, 3 * MS),
		.rate = dice_between(dice, 4, 12) * MIB,
	};
}

struct device_model any_flash(struct dice *dice)
{
	unsigned int channels = dice_between(dice, 4, 8);

	return (struct device_model) {
		FLASH, channels, channels * SECOND / 20000, .jitter = 0.5,
		.stall = dice_between(dice, 0, 1) * 5 * MS, .stall_every = 100 * MS,
	};
}

struct device_model any_seeking(struct dice *dice)
{
	return (struct device_model) { SEEKING, 32, dice_uniform(dice, 4 * MS, 12 * MS), .jitter = 0.5 };
}

struct device_model any_cached(struct dice *dice)
{
	return (struct device_model) { SLOTS, dice_between(dice, 2, 8), 20 * MS, .hits = 0.9 };
}

/* A depth at which a tenant can use any share: from 1.6 times the disk's knee. */
unsigned int deep_enough(const struct setup *setup, unsigned int bytes, struct dice *dice)
{
	double least = fmax(16, 1.6 * device_knee(setup->disks, bytes, setup->round_trip));

	return (unsigned int)ceil(dice_log_uniform(dice, least, 2 * least));
}

/* Weights 80 and 20, both busy for 10 s, and one of them for a second before that. */
void gold_and_bulk(struct setup *setup, struct dice *dice, unsigned int gold_bytes, unsigned int bulk_bytes)
{
	setup->duration = 11 * SECOND;
	setup->classes[GOLD][NQOS_WEIGHT] = 80;
	setup->classes[BULK][NQOS_WEIGHT] = 20;
	setup->jobs[GOLD] = (struct job) {
		deep_enough(setup, gold_bytes, dice), .bytes = gold_bytes, .class = GOLD,
	};
	setup->jobs[BULK] = (struct job) {
		deep_enough(setup, bulk_bytes, dice) * dice_between(dice, 1, 4), .bytes = bulk_bytes,
		.class = BULK, .volume = 1,
	};
	setup->jobs[dice_between(dice, GOLD, BULK)].start = SECOND;
}

double ios_between(const struct result *result, int job, int first_second, int end_second)
{
	double ios = 0;

	for (int second = first_second; second < end_second; second++)
		ios += result->jobs[job].per_second[second];
	return ios;
}

double least_in_a_second(const struct result *result, int job, int first_second, int end_second)
{
	double least = INFINITY;

	for (int second = first_second; second < end_second; second++)
		least = fmin(least, result->jobs[job].per_second[second]);
	return least;
}

/* Nothing is held then, so this is what the stock target does. */
void simulate_without_classes(const struct setup *setup, struct result *result)
{
	struct setup plain = *setup;

	plain.no_classes = true;
	simulate(&plain, result);
}

/* The job is the result's first. */
void simulate_alone(const struct setup *setup, int job, struct result *result)
{
	struct setup alone = *setup;

	memset(alone.jobs, 0, sizeof(alone.jobs));
	alone.jobs[0] = setup->jobs[job];
	simulate_without_classes(&alone, result);
}
