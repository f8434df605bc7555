// SPDX-License-Identifier: GPL-2.0
/*
 * What a command costs the scheduler, with many volumes and with many CPUs.
 * Prints a line for each figure, as tests/classes/loads.sh does.
 */
#include "../device.h"
#include "cpus.h"

/* What a line takes to come from another core, and an access that needs none. Both are assumed. */
#define LINE_NS		50.0
#define ACCESS_NS	0.5

struct cost {
	struct accesses each, locked;	/* for a command */
	double bytes;			/* in use at the end */
};

static struct cost cost;
static int tenths_left;

static void keep_count(struct nqos_class **classes, struct dice *dice)
{
	if (--tenths_left == 10)
		accesses = locked_accesses = (struct accesses) {};
	if (!tenths_left)
		cost = (struct cost) { accesses, locked_accesses, .bytes = (double)live_bytes };
}

static struct accesses divide(struct accesses sum, double commands)
{
	return (struct accesses) {
		sum.all / commands, sum.shared_writes / commands, sum.lines_moved / commands, sum.lockings / commands,
	};
}

/* In the last of that many seconds. */
static struct cost measure(struct setup *setup, int seconds)
{
	struct result result;
	double commands = 0;

	tenths_left = 10 * seconds;
	setup->duration = seconds * SECOND;
	setup->round_trip = 100 * US;
	setup->meddle = keep_count;
	simulate(setup, &result);
	for (int job = 0; job < MAX_JOBS; job++)
		commands += result.jobs[job].per_second[seconds - 1];
	cost.each = divide(cost.each, commands);
	cost.locked = divide(cost.locked, commands);
	return cost;
}

static void figure(const char *name, const char *what, double value, const char *least, const char *most)
{
	printf("%s\t%s\t%.2f\t%s\t%s\n", name, what, value, least, most);
}

static void many_volumes(void)
{
	static const char name[] = "10,000 volumes, 100 of them busy";
	struct setup setup = {
		.disks = { { SLOTS, 64, 4 * MS } },
		.jobs = { { 127, .bytes = 4 * KIB, .volumes = 100 } },
		.classes = { { [NQOS_PER] = NQOS_PER_VOLUME, [NQOS_MAX_IOPS] = 1000000 } },
	};
	struct cost few = measure(&setup, 6), many;

	/* One connection for each subsystem of 990, which all get read in the first two seconds. */
	for (int job = 1; job <= 10; job++)
		setup.jobs[job] = (struct job) { 127, .bytes = 4 * KIB, .stop = 2 * SECOND, .volumes = 990 };
	many = measure(&setup, 6);
	figure(name, "accesses for a command, % of those with 100 volumes", 100 * many.each.all / few.each.all, "-", "110");
	figure(name, "bytes for an idle flow", (many.bytes - few.bytes) / 9900, "1000", "4096");
}

/*
 * 16 flows of two classes, with a queue on each CPU. Near the lock's limit, commands
 * gather while a worker waits for it: a slow wake-up stands for that.
 */
static void many_cpus(const char *name, unsigned int slots, bool classes)
{
	struct setup setup = {
		.wake_up = 4 * MS,
		.disks = { { SLOTS, slots, 4 * MS, .jitter = 0.5 } },
		.classes = { { [NQOS_WEIGHT] = 80 }, { [NQOS_WEIGHT] = 20 } },
		.no_classes = !classes,
	};
	struct cost seen;

	for (int job = 0; job < 16; job++)
		setup.jobs[job] = (struct job) { 32, SIM_CPUS / 16, 4 * KIB, .class = job % 2, .host = job };
	seen = measure(&setup, 3);
	figure(name, "writes to shared lines for a command", seen.each.shared_writes, "-", classes ? "-" : "0");
	if (!classes)
		return;
	figure(name, "commands for each hold of the pool's lock", 1 / seen.each.lockings, "4", "-");
	figure(name, "lines that move under that lock, for a command", seen.locked.lines_moved, "-", "-");
	figure(name, "millions of commands a second at which it saturates, estimated",
	       1000 / (LINE_NS * (seen.locked.lines_moved + seen.each.lockings) +
		       ACCESS_NS * seen.locked.all), "5", "-");
}

int main(void)
{
	cpus_start();
	many_volumes();
	many_cpus("64 CPUs, no class", MAX_WIDTH, false);
	many_cpus("64 CPUs, disks that keep up", MAX_WIDTH, true);
	many_cpus("64 CPUs, disks that are full", 256, true);
	return 0;
}
