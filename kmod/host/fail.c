// SPDX-License-Identifier: GPL-2.0
/* What gives an association up, from any context. ctrl.c does the rest. */
#include "host.h"
#include "trace.h"

/*
 * Gives the association up, from any context. The reset happens only if the
 * controller is live. Otherwise someone is connecting or deleting it, and the
 * abort fails the command which they may be waiting for.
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

/* Any context. Errors of a link that we stopped ourselves are expected. */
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
