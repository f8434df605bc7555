/* SPDX-License-Identifier: GPL-2.0 */
/* A class: what each of its tenants gets, and its counters. */
#ifndef NVMEQOS_QOS_CLASS_H
#define NVMEQOS_QOS_CLASS_H

#include "stats.h"

/* A command passes the ceilings in this order. */
enum nqos_setting {
	NQOS_MAX_READ_BPS,
	NQOS_MAX_WRITE_BPS,
	NQOS_MAX_BPS,
	NQOS_MAX_IOPS,
	NQOS_CEILINGS,
	NQOS_BURST_BPS = NQOS_CEILINGS,
	NQOS_BURST_IOPS,
	NQOS_BURST_SECONDS,
	NQOS_MIN_BPS,
	NQOS_MIN_IOPS,
	NQOS_WEIGHT,
	NQOS_LATENCY_US,
	NQOS_PER,
	NQOS_IONICE,
	NQOS_SETTINGS
};

enum nqos_per {
	NQOS_PER_CLASS,
	NQOS_PER_HOST,
	NQOS_PER_VOLUME,
};

struct nqos_range {
	u64 initial, min, max;
};

static inline const struct nqos_range *nqos_setting_range(enum nqos_setting setting)
{
	/* A setting that is not listed here defaults to 0 and accepts any value. */
	static const struct nqos_range ranges[NQOS_SETTINGS] = {
		[NQOS_BURST_SECONDS]	= { 60, 1, 3600 },
		[NQOS_WEIGHT]		= { 100, 1, 10000 },
		[NQOS_LATENCY_US]	= { 0, 0, U32_MAX },
		[NQOS_PER]		= { NQOS_PER_CLASS, 0, NQOS_PER_VOLUME },
		[NQOS_IONICE]		= { 0, 0, 1 },
	};

	return &ranges[setting];
}

/* A class changes under nqos_lock. Commands read its settings without the lock. */
struct nqos_class {
	u64 setting[NQOS_SETTINGS];
	u64 ceiling_set_at[NQOS_CEILINGS];
	struct nqos_stats __percpu *stats;

	u64 tenant_freed_at;		/* a new tenant earns burst credit only from this time */
	unsigned int users;		/* its directory and its tenants */
	unsigned int nr_listed;		/* hosts, subsystems and namespaces */
	int dscp;
	bool in_use;
	bool removed;
	char name[NQOS_NAME_SIZE];
};

static inline u64 nqos_setting(const struct nqos_class *class, enum nqos_setting setting)
{
	return READ_ONCE(class->setting[setting]);
}

struct nqos_class *nqos_class_new(const char *name);
void nqos_class_put(struct nqos_class *class);
int nqos_class_set(struct nqos_class *class, enum nqos_setting setting, u64 value);
void nqos_class_stats(const struct nqos_class *class, struct nqos_stats *sum);

#endif /* NVMEQOS_QOS_CLASS_H */
