/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler, as the transport and the places that hold commands see it. */
#ifndef NVMEQOS_TARGET_SCHED_H
#define NVMEQOS_TARGET_SCHED_H

#include "ceiling.h"
#include "target.h"

static inline enum nqt_direction nqt_cmd_direction(struct nqt_cmd *cmd)
{
	if (cmd->data.place == NQT_DATA_NONE)
		return NQT_NO_DATA;
	return nvme_is_write(&cmd->sqe) ? NQT_FROM_HOST : NQT_TO_HOST;
}

/* sched.c, for the transport. After false, the command is no longer the caller's. */
bool nqt_sched_admit(struct nqt_cmd *cmd);
bool nqt_sched_resume(struct nqt_cmd *cmd);
bool nqt_sched_may_send_data(struct nqt_cmd *cmd);
void nqt_sched_fetched(struct nqt_cmd *cmd);
void nqt_sched_answered(struct nqt_cmd *cmd);
void nqt_sched_release(struct nqt_cmd *cmd, bool served);

/* sched.c, for ceilings and gates. */
void nqt_sched_hold(struct nqt_cmd *cmd, u64 now);
bool nqt_sched_must_leave(struct nqt_cmd *cmd);
void nqt_sched_deliver(struct list_head *released);

/* share.c */
bool nqt_share_pass(struct nqt_cmd *cmd, struct nqt_turn *turn, const void *resource,
		    u32 lane, u64 now);
void nqt_share_done(struct nqt_turn *turn, bool served);
bool nqt_links_are_shared(void);
void nqt_sweep_soon(void);
void nqt_shares_exit(void);

#endif /* NVMEQOS_TARGET_SCHED_H */
