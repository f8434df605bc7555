// SPDX-License-Identifier: GPL-2.0
/*
 * Multicast announcements. A port only records the parameters that it wants, and a
 * single work item does all the joining, sending and leaving. So nvmet's configuration
 * lock, which every Connect command needs, is never held while waiting for a device or
 * an SA. An announcer has no pointer to its port, and outlives it in order to send the
 * withdrawal.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inet.h>
#include <linux/random.h>
#include <linux/wait_bit.h>

#include "target.h"
#include "announce.h"
#include "../../common/announce.h"
#include "../../common/mcast.h"

#define NQT_ANNOUNCE_PERIOD	(5 * HZ)
#define NQT_ANNOUNCE_JITTER	(HZ / 2)	/* plus or minus */
#define NQT_ANNOUNCE_LIFETIME	17		/* seconds; tolerates two losses in a row */
#define NQT_ANNOUNCE_POLL	(HZ / 50)	/* how often to poll for a send's completion */

static_assert(sizeof(struct nvmeqos_announcement) == 32);

static const u8 wire_policies[] = {
	[NQT_TOS_OVERRIDE]	= NVMEQOS_ANNOUNCE_OVERRIDE,
	[NQT_TOS_FALLBACK]	= NVMEQOS_ANNOUNCE_FALLBACK,
	[NQT_TOS_REQUIRE]	= NVMEQOS_ANNOUNCE_REQUIRE,
};

/* What to announce. After the port sets @withdrawn, the work item frees the announcer. */
struct nqt_announce_params {
	struct nqt_port_marks marks;
	bool withdrawn;
};

/* Announces one address to one group. If either changes, a new announcer replaces it. */
struct nqt_announcer {
	struct list_head entry;
	u16 portid;
	struct sockaddr_storage address;
	struct nqt_announce_params wanted;

	/* Only the work item accesses the remaining fields. */
	struct nq_mcast mcast;
	struct nqt_announce_params sent;
	unsigned long due;		/* when the next announcement is due */
	bool started;
	const char *logged;		/* the last problem, or no_problem */
};

/* Protects new_announcers and each announcer's @wanted. No other lock nests inside it. */
static DEFINE_SPINLOCK(announce_lock);
static LIST_HEAD(new_announcers);
static LIST_HEAD(announcers);		/* private to the work item; oldest first */
static atomic_t nr_announcers;

static const char no_problem[] = "announcing";

static void nqt_announce_work(struct work_struct *work);
static DECLARE_DELAYED_WORK(announce_work, nqt_announce_work);

static void nqt_announce_wake(void)
{
	mod_delayed_work(system_dfl_wq, &announce_work, 0);
}

static void nqt_announcer_send(struct nqt_announcer *announcer,
			       const struct nqt_announce_params *params, unsigned long now)
{
	struct sockaddr_storage *address = &announcer->address;
	struct nvmeqos_announcement payload = {
		.magic		= cpu_to_be32(NVMEQOS_ANNOUNCE_MAGIC),
		.version	= NVMEQOS_ANNOUNCE_VERSION,
		.mask		= cpu_to_be16(NVMEQOS_ANNOUNCE_HAS_POLICY),
		.lifetime	= cpu_to_be16(params->withdrawn ? 0 : NQT_ANNOUNCE_LIFETIME),
		.portid		= cpu_to_be16(announcer->portid),
		.service	= ((struct sockaddr_in *)address)->sin_port,
		.policy		= wire_policies[params->marks.policy],
	};

	if (params->marks.tos != NQ_TOS_UNSET) {
		payload.mask |= cpu_to_be16(NVMEQOS_ANNOUNCE_HAS_TOS);
		payload.tos = params->marks.tos;
	}

	/* A host cannot connect to a wildcard, so announce the source address. */
	if (inet_addr_is_any(address))
		address = &announcer->mcast.source;
	if (address->ss_family == AF_INET) {
		payload.family = NVMEQOS_ANNOUNCE_IPV4;
		memcpy(payload.address, &((struct sockaddr_in *)address)->sin_addr, 4);
	} else {
		payload.family = NVMEQOS_ANNOUNCE_IPV6;
		memcpy(payload.address, &((struct sockaddr_in6 *)address)->sin6_addr, 16);
	}

	announcer->sent = *params;
	announcer->due = now + NQT_ANNOUNCE_PERIOD - NQT_ANNOUNCE_JITTER +
			 get_random_u32() % (2 * NQT_ANNOUNCE_JITTER);
	nq_mcast_send(&announcer->mcast, &payload, sizeof(payload), params->marks.tos, now);
}

/* We are not notified of address or route changes, so each run looks up the source again. */
static void nqt_announcer_run(struct nqt_announcer *announcer,
			      const struct nqt_announce_params *params, unsigned long now)
{
	struct nq_mcast *mc = &announcer->mcast;
	struct sockaddr_storage source;
	const char *problem = nq_mcast_find_source(&announcer->address, &mc->group, &source);

	if (problem) {
		nq_mcast_fail(mc, -EADDRNOTAVAIL, problem, now);
	} else if (mc->state == NQ_MCAST_IDLE) {
		announcer->due = now;
		nq_mcast_join(mc, &source, now);
	} else if (memcmp(&source, &mc->source, sizeof(source))) {
		nq_mcast_fail(mc, -ENETRESET, "the source address has changed", now);
	} else {
		nqt_announcer_send(announcer, params, now);
	}
}

/* Returns when the announcer should run next, unless a callback or the port wakes it first. */
static unsigned long nqt_announcer_next(const struct nqt_announcer *announcer,
					const struct nqt_announce_params *params, unsigned long now)
{
	switch (announcer->mcast.state) {
	case NQ_MCAST_IDLE:
		return announcer->mcast.deadline;
	case NQ_MCAST_MEMBER:
		if (params->marks.tos != announcer->sent.marks.tos ||
		    params->marks.policy != announcer->sent.marks.policy)
			return now;
		return announcer->due;
	case NQ_MCAST_SENDING:
		return now + NQT_ANNOUNCE_POLL;
	default:
		return now + NQT_ANNOUNCE_PERIOD;
	}
}

/* A problem is logged once, however often the join is tried. */
static void nqt_announcer_log(struct nqt_announcer *announcer)
{
	struct nq_mcast *mc = &announcer->mcast;

	if (mc->problem && mc->problem != announcer->logged) {
		pr_warn("port %u: cannot announce to %pISc for now: %s (%d)\n",
			announcer->portid, &mc->group, mc->problem, mc->error);
		announcer->logged = mc->problem;
	} else if (!mc->problem && mc->state == NQ_MCAST_MEMBER &&
		   announcer->logged != no_problem) {
		pr_info("port %u: announcing to %pISc\n", announcer->portid, &mc->group);
		announcer->logged = no_problem;
	}
}

/* Returns true when the withdrawal has been sent, or cannot be sent. */
static bool nqt_announcer_withdraw(struct nqt_announcer *announcer,
				   const struct nqt_announce_params *params, unsigned long now)
{
	if (announcer->mcast.state == NQ_MCAST_MEMBER && !announcer->sent.withdrawn)
		nqt_announcer_send(announcer, params, now);
	return announcer->mcast.state != NQ_MCAST_SENDING;
}

static void nqt_announcer_free(struct nqt_announcer *announcer)
{
	nq_mcast_leave(&announcer->mcast);
	list_del(&announcer->entry);
	kfree(announcer);
	if (atomic_dec_and_test(&nr_announcers))
		wake_up_var(&nr_announcers);
}

static void nqt_announce_work(struct work_struct *work)
{
	unsigned long now = jiffies, next = now + NQT_ANNOUNCE_PERIOD, due;
	struct nqt_announcer *announcer, *following;
	struct nqt_announce_params params;
	bool withdrawing = false;

	spin_lock(&announce_lock);
	list_splice_tail_init(&new_announcers, &announcers);
	spin_unlock(&announce_lock);

	list_for_each_entry_safe(announcer, following, &announcers, entry) {
		spin_lock(&announce_lock);
		params = announcer->wanted;
		spin_unlock(&announce_lock);

		cond_resched();
		now = jiffies;
		nq_mcast_advance(&announcer->mcast, now);

		if (params.withdrawn) {
			if (nqt_announcer_withdraw(announcer, &params, now)) {
				nqt_announcer_free(announcer);
				continue;
			}
			withdrawing = true;
		} else if (withdrawing && !announcer->started) {
			/* If a port is re-enabled at once, send its withdrawal first. */
			continue;
		} else {
			announcer->started = true;
			if (time_after_eq(now, nqt_announcer_next(announcer, &params, now)))
				nqt_announcer_run(announcer, &params, now);
			nqt_announcer_log(announcer);
		}

		due = nqt_announcer_next(announcer, &params, now);
		if (time_before(due, next))
			next = due;
	}

	/* Unlike nqt_announce_wake(), this does not reschedule a run that is already queued. */
	now = jiffies;
	if (!list_empty(&announcers))
		queue_delayed_work(system_dfl_wq, &announce_work,
				   time_after(next, now) ? next - now : 0);
}

static struct nqt_announcer *nqt_announcer_new(u16 portid,
					       const struct sockaddr_storage *address,
					       const struct sockaddr_storage *group,
					       struct nqt_port_marks marks)
{
	struct nqt_announcer *announcer = kzalloc(sizeof(*announcer), GFP_KERNEL);

	if (!announcer)
		return NULL;

	announcer->portid = portid;
	announcer->address = *address;
	announcer->wanted.marks = marks;
	nq_mcast_init(&announcer->mcast, group, nqt_announce_wake, jiffies);
	atomic_inc(&nr_announcers);

	spin_lock(&announce_lock);
	list_add_tail(&announcer->entry, &new_announcers);
	spin_unlock(&announce_lock);
	return announcer;
}

/*
 * Updates a port's *@announcer to match its settings and the @address that it listens
 * on, which is NULL if it is not listening. The caller serialises the calls for a port.
 * This never waits for a device, and an error here does not fail the port.
 */
void nqt_announce(struct nqt_announcer **announcer, u16 portid,
		  const struct sockaddr_storage *address)
{
	struct nqt_port_marks marks = nqt_port_marks(portid);
	struct nqt_announcer *old = *announcer;
	struct sockaddr_storage group = {};
	bool stays = false;

	if (address)
		nqt_port_group(portid, &group);
	if (!old && !group.ss_family)
		return;

	if (old) {
		stays = address && !memcmp(address, &old->address, sizeof(*address)) &&
			!memcmp(&group, &old->mcast.group, sizeof(group));
		spin_lock(&announce_lock);
		if (stays)
			old->wanted.marks = marks;
		else
			old->wanted.withdrawn = true;
		spin_unlock(&announce_lock);
	}
	if (!stays)
		*announcer = group.ss_family ? nqt_announcer_new(portid, address, &group, marks) :
					       NULL;
	if (group.ss_family && !*announcer)
		pr_warn("port %u: no memory to announce; write \"announce\" again\n", portid);
	nqt_announce_wake();
}

/* All ports have been removed, so each announcer has at most two sends left to wait for. */
void nqt_announce_exit(void)
{
	wait_var_event(&nr_announcers, !atomic_read(&nr_announcers));
	cancel_delayed_work_sync(&announce_work);
}
