// SPDX-License-Identifier: GPL-2.0
/*
 * Ceilings. Each is a separate stage, so a command waits only behind commands that the
 * same ceiling applies to. For example, a ceiling on writes delays no read.
 */
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/time64.h>

#include "limit.h"

/*
 * Without a burst, a bucket holds this much time's worth of tokens. So a timer can be
 * this late without costing the tenant any throughput.
 */
#define NQOS_BUCKET_DEPTH_NS	(50 * NSEC_PER_MSEC)

/* The shortest timer period, so that at high rates one interrupt releases many commands. */
#define NQOS_TIMER_MIN_NS	(100 * NSEC_PER_USEC)

/* Returns what @cmd is charged at this ceiling. 0 means that the ceiling does not apply. */
u64 nqos_ceiling_charge(enum nqos_setting setting, const struct nqos_cmd *cmd)
{
	if (setting == NQOS_MAX_IOPS)
		return 1;
	if (setting == NQOS_MAX_READ_BPS && cmd->direction != NQOS_TO_HOST)
		return 0;
	if (setting == NQOS_MAX_WRITE_BPS && cmd->direction != NQOS_FROM_HOST)
		return 0;
	return cmd->bytes;
}

static void nqos_bucket_take(struct nqos_bucket *bucket, u64 amount, u64 rate, s64 full_at)
{
	/* This keeps the sum below from overflowing, and is far above any real rate. */
	rate = min_t(u64, rate, S64_MAX);
	/* A remainder from a higher rate would become a long wait at this rate. */
	if (bucket->remainder >= rate)
		bucket->remainder = 0;
	bucket->next_at = max(bucket->next_at, full_at) +
			  div64_u64_rem(amount * NSEC_PER_SEC + bucket->remainder, rate,
					&bucket->remainder);
}

static u64 nqos_burst_rate(const struct nqos_ceiling *ceiling)
{
	if (ceiling->setting == NQOS_MAX_IOPS)
		return nqos_setting(ceiling->class, NQOS_BURST_IOPS);
	if (ceiling->setting == NQOS_MAX_BPS)
		return nqos_setting(ceiling->class, NQOS_BURST_BPS);
	return 0;
}

static void nqos_ceiling_take(struct nqos_ceiling *ceiling, u64 amount, u64 rate, u64 now)
{
	u64 burst = nqos_burst_rate(ceiling);
	s64 full_at = now - NQOS_BUCKET_DEPTH_NS;

	if (burst > rate) {
		u64 burst_ns = nqos_setting(ceiling->class, NQOS_BURST_SECONDS) * NSEC_PER_SEC;

		nqos_bucket_take(&ceiling->peak, amount, burst, full_at);
		/*
		 * Limit the ratio: credit for a million times the ceiling would take
		 * years to earn.
		 */
		if (div64_u64(burst, rate) >= SZ_1M)
			burst = rate * SZ_1M;
		full_at -= mul_u64_u64_div_u64(burst_ns, burst - rate, rate);
	}
	nqos_bucket_take(&ceiling->sustained, amount, rate, full_at);
}

/* Clears any debt from the old rate. Credit is earned from @since on. */
static void nqos_ceiling_reset(struct nqos_ceiling *ceiling, u64 set_at, u64 since)
{
	ceiling->set_at = set_at;
	ceiling->sustained = (struct nqos_bucket) { .next_at = since - NQOS_BUCKET_DEPTH_NS };
	ceiling->peak = ceiling->sustained;
}

static u64 nqos_ceiling_release(struct nqos_stage *stage, struct list_head *released, u64 now)
{
	struct nqos_ceiling *ceiling = container_of(stage, struct nqos_ceiling, stage);
	/* Pairs with nqos_class_set(), so the rate read below is at least as new as set_at. */
	u64 set_at = smp_load_acquire(&ceiling->class->ceiling_set_at[ceiling->setting]);
	u64 rate = nqos_setting(ceiling->class, ceiling->setting);

	if (set_at != ceiling->set_at)
		nqos_ceiling_reset(ceiling, set_at, set_at);

	/* A flow keeps its share while it has nothing waiting, for up to the bucket's depth. */
	stage->credit = min_t(u64, div_u64(rate, NSEC_PER_SEC / NQOS_BUCKET_DEPTH_NS) + 1, U32_MAX);

	for (int count = 0; stage->root.waiting; count++) {
		s64 next_at = max(ceiling->sustained.next_at, ceiling->peak.next_at);
		struct nqos_ticket *ticket;

		if (rate && next_at > (s64)now)
			return max_t(u64, next_at, now + NQOS_TIMER_MIN_NS);
		if (count == NQOS_RELEASE_BATCH)
			return now;

		ticket = nqos_fair_first(&stage->root);
		nqos_fair_take(ticket);
		if (rate)
			nqos_ceiling_take(ceiling, ticket->cost, rate, now);
		WRITE_ONCE(ticket->stage, NULL);
		list_add_tail(&ticket->entry, released);
	}
	return U64_MAX;
}

static const struct nqos_stage_ops ceiling_ops = {
	.release	= nqos_ceiling_release,
};

struct nqos_ceiling *nqos_ceiling_new(const struct nqos_class *class, enum nqos_setting setting)
{
	struct nqos_ceiling *ceiling = kzalloc(sizeof(*ceiling), GFP_NOIO);
	u64 set_at = class->ceiling_set_at[setting];

	if (!ceiling)
		return NULL;
	nqos_stage_init(&ceiling->stage, &ceiling_ops);
	ceiling->class = class;
	ceiling->setting = setting;
	nqos_ceiling_reset(ceiling, set_at, max(set_at, class->tenant_freed_at));
	return ceiling;
}

void nqos_ceiling_free(struct nqos_ceiling *ceiling)
{
	if (ceiling)
		nqos_stage_exit(&ceiling->stage);
	kfree(ceiling);
}
