// SPDX-License-Identifier: GPL-2.0
/* When each kind of disk completes a command. */
#include <math.h>

#include "device.h"

#define HIT_TIME	(30 * US)
#define TICK		(20 * MS)
#define METERED_SPLIT	(64 * KIB)	/* the block layer splits larger commands */
#define STRIPE		(32 * KIB)

static double service_time(struct device *device, const struct device_io *io, double plain)
{
	const struct device_model *model = device->model;

	return plain * (io->write && model->write_factor ? model->write_factor : 1) *
	       dice_uniform(&device->dice, 1 - model->jitter, 1 + model->jitter);
}

static double occupy(double *free_at, double time)
{
	return *free_at = fmax(*free_at, (double)sim_now) + time;
}

static double *first_free_slot(struct device *device, size_t stripe)
{
	double *slots = &device->free_at[stripe * device->model->width], *first = slots;

	for (unsigned int i = 1; i < device->model->width; i++)
		if (slots[i] < *first)
			first = &slots[i];
	return first;
}

static double slots_done(struct device *device, const struct device_io *io)
{
	const struct device_model *model = device->model;
	size_t stripe = model->stripes ? dice_between(&device->dice, 0, model->stripes - 1) : 0;

	return occupy(first_free_slot(device, stripe), service_time(device, io, model->service));
}

static double metered_done(struct device *device, const struct device_io *io)
{
	double per_tick = device->model->rate * TICK / SECOND;
	double tick = floor((double)sim_now / TICK) * TICK;

	if (tick > device->tick) {
		device->tick = tick;
		device->budget = per_tick;
	}
	for (double left = io->bytes; left > 0; left -= METERED_SPLIT) {
		double piece = fmin(left, METERED_SPLIT);

		if (piece > device->budget) {
			device->tick += TICK;
			device->budget = per_tick;
		}
		device->budget -= piece;
	}
	return fmax(device->tick, (double)sim_now) + device->model->service;
}

/* A channel takes @service for 4 KiB, and as long again for each 8 KiB more. */
static double flash_done(struct device *device, const struct device_io *io)
{
	const struct device_model *model = device->model;
	unsigned int channel = dice_between(&device->dice, 0, model->width - 1);
	double done = 0;

	if (model->stall && (double)sim_now > device->next_stall) {
		occupy(&device->free_at[channel], model->stall);
		device->next_stall = (double)sim_now + model->stall_every;
	}
	for (double left = io->bytes; left > 0; left -= STRIPE) {
		double plain = model->service * (fmin(left, STRIPE) + 4 * KIB) / (8 * KIB);

		done = fmax(done, occupy(&device->free_at[channel++ % model->width],
					 service_time(device, io, plain)));
	}
	return done;
}

/* Half of @service is for the platter to turn, and the rest for the longest seek. */
static void move_head(struct event *event)
{
	struct device *device = container_of(event, struct device, head_free);
	struct device_io *io, *nearest = NULL;
	unsigned int seen = 0;
	double seek;

	list_for_each_entry(io, &device->waiting, entry) {
		if (seen++ == device->model->width)
			break;
		if (!nearest || fabs(io->place - device->head) < fabs(nearest->place - device->head))
			nearest = io;
	}
	if (!nearest)
		return;

	list_del(&nearest->entry);
	seek = sqrt(fabs(nearest->place - device->head));
	device->head = nearest->place;
	event_at(event, sim_now + (uint64_t)service_time(device, nearest,
							 device->model->service * (1 + seek) / 2));
	event_at(&nearest->done, event->due);
}

static void give_tag(struct event *event)
{
	struct device *device = container_of(event, struct device, head_free);
	unsigned int turn = device->last_connection + 1;
	struct device_io *io, *next = NULL;

	list_for_each_entry(io, &device->waiting, entry)
		if (!next || io->connection - turn < next->connection - turn)
			next = io;
	if (!next)
		return;

	list_del(&next->entry);
	device->last_connection = next->connection;
	event_at(&next->done, (uint64_t)slots_done(device, next));
	event_at(event, (uint64_t)fmax((double)sim_now, *first_free_slot(device, 0)));
}

void device_submit(struct device *device, struct device_io *io)
{
	const struct device_model *model = device->model;
	double done;

	if (io->cached || (model->hits && dice_uniform(&device->dice, 0, 1) < model->hits)) {
		done = (double)sim_now + HIT_TIME;
	} else if (model->kind == SLOTS) {
		done = slots_done(device, io);
	} else if (model->kind == BANDWIDTH) {
		done = occupy(device->free_at, service_time(device, io, io->bytes * SECOND / model->rate)) +
		       model->service;
	} else if (model->kind == METERED) {
		done = metered_done(device, io);
	} else if (model->kind == FLASH) {
		done = flash_done(device, io);
	} else {
		io->place = dice_uniform(&device->dice, 0, 1);
		list_add_tail(&io->entry, &device->waiting);
		if (!device->head_free.place)
			device->head_free.fire(&device->head_free);
		return;
	}
	event_at(&io->done, (uint64_t)done);
}

void device_init(struct device *device, const struct device_model *model, uint64_t seed)
{
	assert(model->width * (model->stripes ?: 1) <= MAX_WIDTH);
	*device = (struct device) { .model = model, .dice = { seed } };
	device->head_free.fire = model->kind == TAGGED ? give_tag : move_head;
	INIT_LIST_HEAD(&device->waiting);
}

/* About how many commands of this size it serves in a second, at best. */
double device_iops(const struct device_model *model, unsigned int bytes)
{
	double misses = SECOND / model->service;

	if (model->kind == SLOTS || model->kind == TAGGED)
		misses *= model->width * (model->stripes ?: 1);
	else if (model->kind == FLASH)
		misses *= model->width * 8.0 * KIB / (bytes + 4.0 * KIB * ceil((double)bytes / STRIPE));
	else if (model->kind == SEEKING)
		misses *= 1.7;
	else
		misses = model->rate / bytes;
	return misses / (1 - model->hits);
}

/* About how many of them must be under way for it to do that, or nearly. */
double device_knee(const struct device_model *model, unsigned int bytes, double round_trip)
{
	double iops = device_iops(model, bytes), on_the_wire = iops * round_trip / SECOND;

	if (model->kind == SLOTS || model->kind == TAGGED || model->kind == SEEKING)
		return model->width + on_the_wire;
	if (model->kind == FLASH)
		return 12.0 * model->width + on_the_wire;
	return 1 + iops * model->service / SECOND + on_the_wire;
}
