// SPDX-License-Identifier: GPL-2.0
/* Starts error recovery, from any context. ctrl.c carries it out. */
#include "host.h"
#include "trace.h"

/*
 * Marks the association as failed, from any context. The reset starts only if the
 * controller is live. Otherwise a thread is connecting or deleting it, and abort_work
 * fails any command that this thread is waiting for.
 */
void nqh_ctrl_fail(struct nqh_ctrl *ctrl)
{
	bool first = !test_and_set_bit(NQH_FAILED, &ctrl->flags);

	nvme_reset_ctrl(&ctrl->nvme);
	if (first) {
		queue_work(nvme_reset_wq, &ctrl->abort_work);
		wake_up_all(&ctrl->nvme.state_wq);
	}
}

/* May be called in any context. Errors on a connection that we have stopped are ignored. */
void nqh_conn_fail(struct nqh_conn *conn, const char *fmt, ...)
{
	struct nqh_ctrl *ctrl = conn->ctrl;
	struct va_format why = { .fmt = fmt };
	va_list args;

	if (READ_ONCE(conn->state) == NQH_CONN_STOPPED)
		return;

	if (!test_bit(NQH_FAILED, &ctrl->flags)) {
		va_start(args, fmt);
		why.va = &args;
		dev_warn_ratelimited(ctrl->nvme.device, "queue %u: %pV\n",
				     conn->info.qid, &why);
		va_end(args);
	}
	trace_nqh_link_fail(&conn->info, -ECONNRESET);
	nqh_ctrl_fail(ctrl);
}
