/* SPDX-License-Identifier: GPL-2.0 */
/* A case makes a set-up from a seed, simulates it, and holds figures against their targets. */
#ifndef SIM_CASE_H
#define SIM_CASE_H

#include <math.h>

#include "device.h"

struct sim_case {
	const char *name;
	void (*run)(struct setup *setup, struct dice *dice);
	int seeds;	/* against other cases: few for one that is slow to simulate */
};

/* Each list ends with an empty case. */
extern const struct sim_case share_cases[], limit_cases[];

/*
 * The target of a figure is from @least to @most. Where the scheduler is known to miss it
 * in some set-ups, @tolerated says in how many, in per cent. Documentation/scheduler.md
 * lists those.
 */
void expect_mostly(const char *figure, double value, double least, double most, double tolerated);
#define expect(...) expect_mostly(__VA_ARGS__, 0)

enum { GOLD, BULK, THIRD };

/* setups.c */
struct device_model any_slots(struct dice *dice);
struct device_model any_bandwidth(struct dice *dice);
struct device_model any_flash(struct dice *dice);
struct device_model any_seeking(struct dice *dice);
struct device_model any_cached(struct dice *dice);
unsigned int deep_enough(const struct setup *setup, unsigned int bytes, struct dice *dice);
void gold_and_bulk(struct setup *setup, struct dice *dice, unsigned int gold_bytes, unsigned int bulk_bytes);
double ios_between(const struct result *result, int job, int first_second, int end_second);
double least_in_a_second(const struct result *result, int job, int first_second, int end_second);
void simulate_without_classes(const struct setup *setup, struct result *result);
void simulate_alone(const struct setup *setup, int job, struct result *result);

#endif
