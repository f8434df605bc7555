/* SPDX-License-Identifier: GPL-2.0 */
/* The simulated clock, what is due on it, and seeded chance. */
#ifndef SIM_EVENTS_H
#define SIM_EVENTS_H

#include <stdbool.h>
#include <stdint.h>

#define US 1e3
#define MS 1e6
#define SECOND 1e9

struct event {
	void (*fire)(struct event *event);
	uint64_t due;
	uint64_t serial;	/* events that are due together fire in the order that they were set */
	unsigned int place;	/* in the heap; 0 while it is not set */
	unsigned int cpu;	/* that fires it */
};

extern uint64_t sim_now;	/* in nanoseconds */

/* Only costs.c has more than one CPU, and sets these. */
extern unsigned int sim_cpu;
extern void (*sim_fire)(struct event *event);

void event_at(struct event *event, uint64_t due);
void event_cancel(struct event *event);
void events_run_until(uint64_t end);

struct dice {
	uint64_t state;
};

double dice_uniform(struct dice *dice, double least, double most);
double dice_log_uniform(struct dice *dice, double least, double most);
double dice_exponential(struct dice *dice, double mean);
unsigned int dice_between(struct dice *dice, unsigned int least, unsigned int most);

#endif
