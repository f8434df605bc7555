// SPDX-License-Identifier: GPL-2.0
/* Sorts the tenants that have a minimum by when they are next due. */
#include <linux/math64.h>
#include <linux/sizes.h>
#include <linux/time64.h>

#include "class.h"
#include "minimum.h"

/*
 * How late a tenant may be served and still catch up. This covers a wait for room in
 * the window, and is small compared with the second over which minimums are measured.
 */
#define NQOS_CATCH_UP_NS	(100 * NSEC_PER_MSEC)

/*
 * One second's minimum is served in slightly less than a second, so that the minimum is
 * still met in a second in which a command is late.
 */
#define NQOS_MINIMUM_NS		(980 * NSEC_PER_MSEC)

/* For min_iops, a command counts as its length in these units, rounded up. */
#define NQOS_IO_UNIT		SZ_32K

static const enum nqos_setting settings[] = { NQOS_MIN_BPS, NQOS_MIN_IOPS };

static struct nqos_branch *to_tenant(const struct rb_node *node)
{
	return rb_entry(node, struct nqos_branch, minimum_node);
}

/* A tenant is due as soon as either of its minimums is. */
static s64 nqos_due(const struct nqos_branch *tenant)
{
	return min(tenant->minimum_due[0], tenant->minimum_due[1]);
}

static bool nqos_due_before(struct rb_node *a, const struct rb_node *b)
{
	return nqos_due(to_tenant(a)) < nqos_due(to_tenant(b));
}

static void nqos_minimums_remove(struct nqos_minimums *minimums, struct nqos_branch *tenant)
{
	if (tenant->has_minimum)
		rb_erase_cached(&tenant->minimum_node, &minimums->tenants);
	tenant->has_minimum = false;
}

/* Charges the tenant of @ticket for @bytes and @ios, and reinserts it by its due time. */
static void nqos_minimums_sort(struct nqos_minimums *minimums, struct nqos_ticket *ticket,
			       u64 bytes, u64 ios, u64 now)
{
	struct nqos_branch *tenant = nqos_tenant_branch(ticket);
	s64 clock = now - minimums->lag_ns;
	bool has_waited = tenant->has_minimum;

	nqos_minimums_remove(minimums, tenant);
	for (int i = 0; i < ARRAY_SIZE(settings); i++) {
		u64 rate = nqos_setting(ticket->class, settings[i]);
		s64 *due = &tenant->minimum_due[i];

		if (!rate) {
			*due = S64_MAX;
			continue;
		}
		/*
		 * Limit the catch-up of a tenant that was not waiting. For those that
		 * were, nqos_minimums_first() slows the clock instead.
		 */
		if (*due == S64_MAX || (!has_waited && *due < clock - NQOS_CATCH_UP_NS))
			*due = clock - NQOS_CATCH_UP_NS;

		/* Service for one minimum must not build up a debt against the other. */
		if (ios)
			*due = min(*due, clock) +
			       div64_u64((i ? ios : bytes) * NQOS_MINIMUM_NS, rate);
	}

	tenant->has_minimum = tenant->node.waiting && nqos_due(tenant) != S64_MAX;
	if (tenant->has_minimum)
		rb_add_cached(&tenant->minimum_node, &minimums->tenants, nqos_due_before);
}

/* Called for a @ticket that is waiting in the fair tree. */
void nqos_minimums_add(struct nqos_minimums *minimums, struct nqos_ticket *ticket, u64 now)
{
	bool wanted = nqos_setting(ticket->class, NQOS_MIN_BPS) ||
		      nqos_setting(ticket->class, NQOS_MIN_IOPS);

	if (wanted || nqos_tenant_branch(ticket)->has_minimum)
		nqos_minimums_sort(minimums, ticket, 0, 0, now);
}

/* Called after @ticket has left the fair tree. */
void nqos_minimums_dequeued(struct nqos_minimums *minimums, struct nqos_ticket *ticket)
{
	struct nqos_branch *tenant = nqos_tenant_branch(ticket);

	if (!tenant->node.waiting)
		nqos_minimums_remove(minimums, tenant);
}

/*
 * Returns the command that is due for a minimum. If there is none, it returns NULL and
 * lowers *@due to the time when there will be one.
 */
struct nqos_ticket *nqos_minimums_first(struct nqos_minimums *minimums, u64 now, u64 *due)
{
	struct rb_node *first = rb_first_cached(&minimums->tenants);
	s64 late;

	if (!first)
		return NULL;

	late = now - minimums->lag_ns - nqos_due(to_tenant(first));
	if (late < 0) {
		*due = min(*due, now - late);
		return NULL;
	}
	if (late > NQOS_CATCH_UP_NS)
		minimums->lag_ns += late - NQOS_CATCH_UP_NS;
	return nqos_fair_first(&to_tenant(first)->node);
}

/* Charges the command that nqos_minimums_first() returned, after it has left the fair tree. */
void nqos_minimums_charge(struct nqos_minimums *minimums, struct nqos_ticket *ticket, u64 now)
{
	u64 bytes = ticket->cmd->bytes;

	nqos_minimums_sort(minimums, ticket, max_t(u64, bytes, SZ_4K),
			   DIV_ROUND_UP_ULL(bytes, NQOS_IO_UNIT) ?: 1, now);
}

/* Returns true if the tenant of @ticket is well behind its minimum and has no command waiting. */
bool nqos_minimums_need_depth(const struct nqos_minimums *minimums,
			      const struct nqos_ticket *ticket, u64 now)
{
	const struct nqos_branch *tenant = nqos_tenant_branch(ticket);
	s64 clock = now - minimums->lag_ns;

	return !tenant->node.waiting && nqos_due(tenant) < clock - NQOS_CATCH_UP_NS / 2;
}
