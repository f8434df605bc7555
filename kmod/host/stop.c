// SPDX-License-Identifier: GPL-2.0
/* Stopping links, and taking their requests back. */
#include "host.h"

/*
 * Stops the links from @first_qid up, and hands their requests back to the
 * core. By then the QPs are dead, so no target can reach the buffers.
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

	/* Wait out the submitters, pollers and handlers that saw them running. */
	synchronize_rcu_expedited();

	/* The admin queue comes last: I/O is waiting to fail over. */
	for (qid = ctrl->max_queues; qid-- > first_qid;) {
		struct nqh_conn *conn = nqh_ctrl_conn(ctrl, qid);

		if (conn && !conn->drained) {
			nqh_conn_drain(conn);
			nqh_io_cancel(conn);
		}
	}
}

/*
 * Fault injection drops completions, which leaves requests in flight that no
 * slot has. Any other may be ending on another CPU, so look at its state once.
 */
bool nqh_cancel_dropped(struct request *rq, void *nvme)
{
	if (blk_mq_rq_state(rq) == MQ_RQ_IN_FLIGHT)
		nvme_cancel_request(rq, nvme);
	return true;
}
