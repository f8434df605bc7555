// SPDX-License-Identifier: GPL-2.0
/* A heap of events, and the kernel's timers, work items and memory on top of it. */
#include <malloc.h>
#include <math.h>

#include "kernel.h"

uint64_t sim_now = 1000 * NSEC_PER_SEC;
unsigned int sim_cpu;
void (*sim_fire)(struct event *event);
long live_allocations, live_bytes, allocations_to_failure;
bool spinlock_held;

static struct event *heap[1 << 18];
static unsigned int heap_size;

static bool earlier(const struct event *a, const struct event *b)
{
	return a->due != b->due ? a->due < b->due : a->serial < b->serial;
}

static void put(struct event *event, unsigned int place)
{
	heap[place] = event;
	event->place = place;
}

/* Moves @event from @place to where it belongs. */
static void sift(struct event *event, unsigned int place)
{
	for (; place > 1 && earlier(event, heap[place / 2]); place /= 2)
		put(heap[place / 2], place);
	for (unsigned int child; (child = 2 * place) <= heap_size; place = child) {
		child += child < heap_size && earlier(heap[child + 1], heap[child]);
		if (!earlier(heap[child], event))
			break;
		put(heap[child], place);
	}
	put(event, place);
}

void event_at(struct event *event, uint64_t due)
{
	static uint64_t serial;

	assert(heap_size + 1 < ARRAY_SIZE(heap));
	event->due = max(due, sim_now);
	event->serial = ++serial;
	sift(event, event->place ?: ++heap_size);
}

void event_cancel(struct event *event)
{
	unsigned int place = event->place;

	if (!place)
		return;
	event->place = 0;
	if (place <= --heap_size)
		sift(heap[heap_size + 1], place);
}

void events_run_until(uint64_t end)
{
	while (heap_size && heap[1]->due <= end) {
		struct event *event = heap[1];

		event_cancel(event);
		sim_now = event->due;
		(sim_fire ?: event->fire)(event);
	}
	sim_now = end;
}

static void fire_timer(struct event *event)
{
	struct hrtimer *timer = container_of(event, struct hrtimer, event);

	timer->function(timer);
}

void sim_timer_setup(struct hrtimer *timer, enum hrtimer_restart (*function)(struct hrtimer *))
{
	*timer = (struct hrtimer) { .event.fire = fire_timer, .function = function };
}

static void fire_work(struct event *event)
{
	struct work_struct *work = container_of(event, struct work_struct, event);

	work->function(work);
}

void sim_work_setup(struct delayed_work *work, void (*function)(struct work_struct *))
{
	work->work = (struct work_struct) { .event.fire = fire_work, .function = function };
}

void *sim_alloc(size_t size)
{
	void *memory;

	assert(!spinlock_held);
	if (allocations_to_failure && !--allocations_to_failure)
		return NULL;
	assert(!posix_memalign(&memory, CACHE_LINE, size));
	live_allocations++;
	live_bytes += (long)malloc_usable_size(memory);
	return memset(memory, 0, size);
}

void kfree(void *memory)
{
	live_allocations -= !!memory;
	live_bytes -= (long)malloc_usable_size(memory);
	free(memory);
}

/* SplitMix64. */
double dice_uniform(struct dice *dice, double least, double most)
{
	uint64_t x = dice->state += 0x9e3779b97f4a7c15;

	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return least + (most - least) * (double)((x ^ x >> 31) >> 11) * 0x1p-53;
}

double dice_log_uniform(struct dice *dice, double least, double most)
{
	return exp(dice_uniform(dice, log(least), log(most)));
}

double dice_exponential(struct dice *dice, double mean)
{
	return -mean * log1p(-dice_uniform(dice, 0, 1));
}

unsigned int dice_between(struct dice *dice, unsigned int least, unsigned int most)
{
	return (unsigned int)dice_uniform(dice, least, most + 1.0);
}
