/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink interface that lists the target's flows and pools.
 *
 * Both commands are dumps, with one message for each flow or pool. Numbers here
 * are ABI: add at the end, never renumber.
 */
#ifndef NVMEQOS_QOS_ABI_H
#define NVMEQOS_QOS_ABI_H

#define NQOS_GENL_NAME		"nvmeqos_flows"
#define NQOS_GENL_VERSION	1

enum nqos_genl_cmd {
	NQOS_CMD_UNSPEC,
	NQOS_CMD_GET_FLOWS,
	NQOS_CMD_GET_POOLS,
};

enum nqos_genl_attr {
	NQOS_A_UNSPEC,
	NQOS_A_PAD,
	NQOS_A_POOL,		/* string; a disk in no pool goes by its kernel name */

	NQOS_A_CLASS,		/* string */
	NQOS_A_HOSTNQN,		/* string, chosen by the peer */
	NQOS_A_SUBSYSNQN,	/* string */
	NQOS_A_NSID,		/* u32 */
	NQOS_A_FLOW_ID,		/* u64, never reused; a new flow's counters start at 0 */
	NQOS_A_COUNTERS,	/* u64[], by enum nqos_counter; a later kernel may send more */
	NQOS_A_HISTOGRAM,	/* u64[NQOS_LATENCY_BUCKETS] */

	/* Left out until the pool has been measured. */
	NQOS_A_WINDOW,		/* u64, in bytes of cost */
	NQOS_A_RATE,		/* u64, cost per second when the window was last full */
	NQOS_A_IOPS,		/* u64, commands per second at that time */
	NQOS_A_LATENCY_NS,	/* u64, the mean latency during the last probe */
	/* How often the pool's lock was taken, and for how many commands. */
	NQOS_A_LOCKINGS,	/* u64 */
	NQOS_A_COMMANDS,	/* u64 */

	__NQOS_A_COUNT,
	NQOS_A_MAX = __NQOS_A_COUNT - 1,
};

/* The same as the lines of a class's stat file, which the ABI document explains. */
enum nqos_counter {
	NQOS_READ_IOS,
	NQOS_WRITE_IOS,
	NQOS_OTHER_IOS,
	NQOS_READ_BYTES,
	NQOS_WRITE_BYTES,
	NQOS_HELD_IOS,
	NQOS_HELD_NS,
	NQOS_DROPPED_IOS,
	NQOS_QUEUED,
	NQOS_IN_FLIGHT,
	NQOS_COST,
	NQOS_LATENCY_NS,
	NQOS_OVERDUE_IOS,
	NQOS_CEILING_NS,
	NQOS_TURN_NS,
	NQOS_LOW_IOS,
	NQOS_LOW_BYTES,
	NQOS_LOW_LATENCY_NS,
	NQOS_IDLE_IOS,
	NQOS_IDLE_BYTES,
	NQOS_IDLE_LATENCY_NS,
	NQOS_LATE_IOS,
	NQOS_COUNTERS
};

/*
 * Bucket 0 counts latencies up to 16 us. Each doubling from there, up to 2^25 us, is
 * divided into eight equal buckets. The last bucket counts all longer latencies.
 */
#define NQOS_LATENCY_FIRST_US	16
#define NQOS_LATENCY_PARTS	8
#define NQOS_LATENCY_DOUBLINGS	21
#define NQOS_LATENCY_BUCKETS	(NQOS_LATENCY_PARTS * NQOS_LATENCY_DOUBLINGS + 2)

/* Returns the upper bound of @bucket, which must not be the last. */
static inline unsigned int nqos_bucket_end_us(unsigned int bucket)
{
	return (NQOS_LATENCY_FIRST_US / NQOS_LATENCY_PARTS << bucket / NQOS_LATENCY_PARTS) *
	       (NQOS_LATENCY_PARTS + bucket % NQOS_LATENCY_PARTS);
}

#endif /* NVMEQOS_QOS_ABI_H */
