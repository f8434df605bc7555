// SPDX-License-Identifier: GPL-2.0
/* Stops connections and cancels their requests. */
#include "host.h"

/*
 * Stops the connections from @first_qid up, and cancels their requests. The QPs are
 * drained first, so that the target can no longer access the buffers.
 */
void nqh_assoc_stop(struct nqh_ctrl *ctrl, unsigned int first_qid)
{
	bool any = false;
	unsigned int qid;

	lockdep_assert_held(&ctrl->conns_lock);

	for (qid = first_qid; qid < ctrl->max_queues; qid++) {
		struct nqh_conn *conn = nqh_ctrl_conn(ctrl, qid);

		if (conn && conn->state != NQH_CONN_STOPPED) {
			WRITE_ONCE(conn->state, NQH_CONN_STOPPED);
			any = true;
		}
	}
	if (!any)
		return;

	/* Wait for the submitters, pollers and handlers that saw them running. */
	synchronize_rcu_expedited();

	/* Drain the admin queue last, because I/O is waiting to fail over. */
	for (qid = ctrl->max_queues; qid-- > first_qid;) {
		struct nqh_conn *conn = nqh_ctrl_conn(ctrl, qid);

		if (conn && !conn->drained) {
			nqh_conn_drain(conn);
			nqh_io_cancel(conn);
		}
	}
}

/*
 * Fault injection drops completions, which leaves requests in flight that are in no
 * slot. Any other request may be completing on another CPU, so read the state only
 * once.
 */
bool nqh_cancel_dropped(struct request *rq, void *nvme)
{
	if (blk_mq_rq_state(rq) == MQ_RQ_IN_FLIGHT)
		nvme_cancel_request(rq, nvme);
	return true;
}
