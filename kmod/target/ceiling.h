/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A class's ceilings, as token buckets. Each is kept as the time from which it
 * lets the next command by, so a command of any size goes and is paid for
 * afterwards. The caller does the locking and tells the time, in nanoseconds.
 */
#ifndef NVMEQOS_TARGET_CEILING_H
#define NVMEQOS_TARGET_CEILING_H

#include <linux/limits.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

/* What an idle class saves up, and so how late a timer may be at no loss. */
#define NQT_BURST_NS	(50 * NSEC_PER_MSEC)

enum nqt_limit {
	NQT_MAX_IOPS,
	NQT_MAX_BPS,
	NQT_MAX_READ_BPS,
	NQT_MAX_WRITE_BPS,
	NQT_LIMITS
};

enum nqt_direction {
	NQT_TO_HOST,
	NQT_FROM_HOST,
	NQT_NO_DATA,
	NQT_DIRECTIONS
};

struct nqt_bucket {
	u64 rate;		/* a second; 0 for no limit */
	u64 opens;
	u64 remainder;		/* of the division, so that no rate is rounded */
};

struct nqt_ceiling {
	struct nqt_bucket buckets[NQT_LIMITS];
};

/* A new rate forgives what was owed at the old one. */
static inline void nqt_ceiling_set(struct nqt_ceiling *ceiling, enum nqt_limit limit, u64 rate)
{
	if (ceiling->buckets[limit].rate != rate)
		ceiling->buckets[limit] = (struct nqt_bucket) { .rate = rate };
}

static inline bool nqt_limit_applies(const struct nqt_ceiling *ceiling, enum nqt_limit limit,
				     enum nqt_direction direction)
{
	if (!ceiling->buckets[limit].rate)
		return false;
	if (limit == NQT_MAX_READ_BPS)
		return direction == NQT_TO_HOST;
	if (limit == NQT_MAX_WRITE_BPS)
		return direction == NQT_FROM_HOST;
	return limit == NQT_MAX_IOPS || direction != NQT_NO_DATA;
}

/* The time from which a command in @direction may go. */
static inline u64 nqt_ceiling_opens(const struct nqt_ceiling *ceiling,
				    enum nqt_direction direction)
{
	u64 opens = 0;

	for (int limit = 0; limit < NQT_LIMITS; limit++)
		if (nqt_limit_applies(ceiling, limit, direction))
			opens = max(opens, ceiling->buckets[limit].opens);
	return opens;
}

static inline void nqt_ceiling_charge(struct nqt_ceiling *ceiling, enum nqt_direction direction,
				      u32 bytes, u64 now)
{
	for (int limit = 0; limit < NQT_LIMITS; limit++) {
		struct nqt_bucket *bucket = &ceiling->buckets[limit];
		u64 owed = (u64)(limit == NQT_MAX_IOPS ? 1 : bytes) * NSEC_PER_SEC;

		if (!nqt_limit_applies(ceiling, limit, direction))
			continue;

		if (bucket->opens + NQT_BURST_NS < now)
			bucket->opens = now - NQT_BURST_NS;
		/* The cap keeps the sum from overflowing, and is no limit to anyone. */
		bucket->opens += div64_u64_rem(owed + bucket->remainder,
					       min_t(u64, bucket->rate, S64_MAX),
					       &bucket->remainder);
	}
}

#endif /* NVMEQOS_TARGET_CEILING_H */
