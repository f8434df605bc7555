/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Validates responses, and decides when a command is complete.
 *
 * A request completes only after its send has completed, its response has arrived, and
 * its key is invalid. The first two can happen in either order.
 */
#ifndef NVMEQOS_HOST_SLOT_H
#define NVMEQOS_HOST_SLOT_H

#include <linux/atomic.h>
#include <linux/bits.h>
#include <linux/types.h>

#define NQH_AWAIT_SEND		BIT(0)
#define NQH_AWAIT_RESPONSE	BIT(1)

struct nqh_progress {
	u32 awaited;
	u32 rkey;
	u16 command_id;
	bool key_valid;		/* the target can still use @rkey */
	/* Invalidate the key locally even if the target says that it did. */
	bool force_local_inv;
};

enum nqh_step {
	NQH_WAIT,
	NQH_INVALIDATE,
	NQH_COMPLETE,
	NQH_BAD_COMMAND_ID,
	NQH_BAD_KEY,
};

/*
 * A local invalidation waits for the send completion, which proves that the
 * registration has been executed. So an early response cannot leave the key valid.
 */
static inline enum nqh_step nqh_progress_next(const struct nqh_progress *p)
{
	if (p->awaited)
		return NQH_WAIT;
	return p->key_valid ? NQH_INVALIDATE : NQH_COMPLETE;
}

static inline enum nqh_step nqh_progress_sent(struct nqh_progress *p)
{
	p->awaited &= ~NQH_AWAIT_SEND;
	return nqh_progress_next(p);
}

/* @invalidated: the key that the response invalidated, or NULL. */
static inline enum nqh_step nqh_progress_response(struct nqh_progress *p,
						  u16 command_id,
						  const u32 *invalidated)
{
	/* Pairs with the release in nqh_io_add_cmd(). */
	if (!(smp_load_acquire(&p->awaited) & NQH_AWAIT_RESPONSE) ||
	    p->command_id != command_id)
		return NQH_BAD_COMMAND_ID;

	if (invalidated) {
		if (!p->key_valid || *invalidated != p->rkey)
			return NQH_BAD_KEY;
		p->key_valid = p->force_local_inv;
	}
	p->awaited &= ~NQH_AWAIT_RESPONSE;
	return nqh_progress_next(p);
}

#endif /* NVMEQOS_HOST_SLOT_H */
