/* SPDX-License-Identifier: GPL-2.0 */
/* The disks of setup.h at work. */
#ifndef SIM_DEVICE_H
#define SIM_DEVICE_H

#include "setup.h"

#define MAX_WIDTH 1024

struct device_io {
	unsigned int connection;
	struct event done;	/* the device sets it, and its owner says what it fires */
	struct list_head entry;
	unsigned int bytes;
	bool write, cached;
	double place;		/* on a disk that seeks, from 0 to 1 */
};

struct device {
	const struct device_model *model;
	struct dice dice;
	double free_at[MAX_WIDTH];	/* of each slot or channel */
	double next_stall;
	double tick, budget;
	struct list_head waiting;	/* for the head, or for a tag */
	struct event head_free;
	double head;
	unsigned int last_connection;	/* that got a tag */
};

void device_init(struct device *device, const struct device_model *model, uint64_t seed);
void device_submit(struct device *device, struct device_io *io);
double device_iops(const struct device_model *model, unsigned int bytes);
double device_knee(const struct device_model *model, unsigned int bytes, double round_trip);

#endif
