/* SPDX-License-Identifier: GPL-2.0 */
/* What is simulated, and what comes of it. Times are in nanoseconds, and rates a second. */
#ifndef SIM_SETUP_H
#define SIM_SETUP_H

#include "class.h"

#define MAX_JOBS	20
#define MAX_CLASSES	4
#define MAX_DISKS	2
#define MAX_SECONDS	64
#define KIB		1024
#define MIB		(1024 * KIB)

enum device_kind {
	SLOTS,		/* serves @width commands at a time, each in @service whatever its size */
	BANDWIDTH,	/* moves @rate bytes in order of arrival, and answers @service later */
	METERED,	/* as null_blk's mbps: lets @rate bytes by, counted in ticks of 20 ms */
	FLASH,		/* @width channels; each 32 KiB goes to one at random; no sharp knee */
	TAGGED,		/* as SLOTS, but connections take turns at a free slot, as their workers do at tags */
	SEEKING,	/* one head, which takes the nearest of the first @width commands */
};

struct device_model {
	enum device_kind kind;
	unsigned int width;
	double service;
	double rate;
	double jitter;		/* the service time varies by this fraction */
	double write_factor;	/* a write takes this many times as long; 0 for 1 */
	double hits;		/* the fraction of commands that a cache answers */
	double stall, stall_every;	/* garbage collection stops one channel */
	unsigned int stripes;	/* of SLOTS: each command goes to one of this many such disks; 0 for 1 */
};

struct job {
	unsigned int depth;	/* of each connection; 0 ends the list of jobs */
	unsigned int connections;	/* 0 for 1 */
	unsigned int bytes;
	enum nqos_op op;
	enum nqos_hint hint;
	unsigned int class;
	unsigned int volume;	/* jobs with the same host and volume are one flow */
	unsigned int host;
	unsigned int disk;
	double start, stop;	/* 0 for the end */
	double burst, burst_every;
	double rate;		/* arrivals at random, as far as the depth allows; 0 for always busy */
	double dies;		/* its host stops answering then, if that is not 0 */
	bool cached;		/* its commands never reach the media */
	unsigned int volumes;	/* it uses this many in turn, which are its own; 0 for @volume alone */
};

struct setup {
	uint64_t seed;
	double duration;
	double round_trip;
	double wake_up;		/* how long a worker takes to run, if not the usual time */
	double pause;		/* about ten times a second, the workers stop for this long on average */
	double link_rate;	/* 0 for no limit */
	double cpu;		/* what the target's one CPU takes for a command; 0 for nothing */
	struct device_model disks[MAX_DISKS];
	struct job jobs[MAX_JOBS];
	uint64_t classes[MAX_CLASSES][NQOS_SETTINGS];	/* 0 leaves a setting alone */
	bool no_classes;
	bool volumes_are_devices;	/* each has a block device, and a pool lists them all */
	unsigned int write_cost;
	void (*meddle)(struct nqos_class **classes, struct dice *dice);	/* called every 100 ms */
};

struct job_result {
	double ios;
	double per_second[MAX_SECONDS];
	double p50, p99, longest;
	double reported_p50, reported_p99;	/* by its class's histogram */
};

struct result {
	struct job_result jobs[MAX_JOBS];
	double overdue, dropped;
	double lockings, commands;	/* of the first job's pool */
};

void simulate(const struct setup *setup, struct result *result);

#endif
