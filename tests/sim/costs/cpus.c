// SPDX-License-Identifier: GPL-2.0
/*
 * The threads take turns in the order of the simulated clock. Left to themselves on
 * a machine with few cores, each would run alone for milliseconds and share nothing.
 *
 * The scheduler's sources are compiled with -fsanitize=thread, so they call a function
 * for each access to memory. Those functions are here, in place of the sanitizer's.
 */
#include <pthread.h>
#include <semaphore.h>

#include "cpus.h"

#define LINES	(1 << 21)

struct accesses accesses, locked_accesses;

static sem_t turn[SIM_CPUS], finished;
static struct event *current;

static struct line {
	uintptr_t number;
	uint64_t holders;	/* a bit for each CPU that has it */
} lines[LINES];

static void *run_cpu(void *my_turn)
{
	while (!sem_wait(my_turn)) {
		current->fire(current);
		sem_post(&finished);
	}
	abort();
}

static void fire_on_its_cpu(struct event *event)
{
	sim_cpu = event->cpu;
	current = event;
	if (!sim_cpu) {
		event->fire(event);
		return;
	}
	sem_post(&turn[sim_cpu]);
	assert(!sem_wait(&finished));
	sim_cpu = 0;
}

void cpus_start(void)
{
	pthread_t thread;

	sem_init(&finished, 0, 0);
	for (int cpu = 1; cpu < SIM_CPUS; cpu++) {
		sem_init(&turn[cpu], 0, 0);
		assert(!pthread_create(&thread, NULL, run_cpu, &turn[cpu]));
	}
	sim_fire = fire_on_its_cpu;
}

static struct line *find_line(uintptr_t number)
{
	size_t place = number * 0x9e3779b97f4a7c15 % LINES;

	for (int tries = 0; lines[place].number && lines[place].number != number; tries++) {
		assert(tries < LINES);
		place = (place + 1) % LINES;
	}
	lines[place].number = number;
	return &lines[place];
}

static void add(struct accesses *sum, bool shared_write, bool moved)
{
	sum->all++;
	sum->shared_writes += shared_write;
	sum->lines_moved += moved;
}

static void access_memory(const void *address, size_t bytes, bool write)
{
	uintptr_t last = ((uintptr_t)address + bytes - 1) / CACHE_LINE;

	if (write && address == &spinlock_held && !spinlock_held)
		accesses.lockings++;
	/* These belong to the simulator. */
	if (address == &sim_now || address == &sim_cpu || address == &spinlock_held)
		return;

	for (uintptr_t number = (uintptr_t)address / CACHE_LINE; number <= last; number++) {
		struct line *line = find_line(number);
		uint64_t others = line->holders & ~BIT(sim_cpu);
		bool moved = others && others == line->holders;

		add(&accesses, write && others, moved);
		if (spinlock_held)
			add(&locked_accesses, write && others, moved);
		line->holders = BIT(sim_cpu) | (write ? 0 : others);
	}
}

#define ACCESS(name, bytes, write) void __tsan_##name(void *address) { access_memory(address, bytes, write); }
#define ACCESSES(bytes) ACCESS(read##bytes, bytes, false) ACCESS(write##bytes, bytes, true)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)

void __tsan_read_range(void *address, long bytes)
{
	access_memory(address, bytes, false);
}

void __tsan_write_range(void *address, long bytes)
{
	access_memory(address, bytes, true);
}

void __tsan_init(void)
{
}
