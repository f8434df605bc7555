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

	lockdep_assert_held(&ctrl->links_lock);

	for (qid = first_qid; qid < ctrl->max_queues; qid++) {
		struct nqh_link *link = nqh_ctrl_link(ctrl, qid);

		if (link && link->state != NQH_LINK_STOPPED) {
			WRITE_ONCE(link->state, NQH_LINK_STOPPED);
			any = true;
		}
	}
	if (!any)
		return;

	/* Wait out the submitters, pollers and handlers that saw them running. */
	synchronize_rcu_expedited();

	/* The admin queue comes last: I/O is waiting to fail over. */
	for (qid = ctrl->max_queues; qid-- > first_qid;) {
		struct nqh_link *link = nqh_ctrl_link(ctrl, qid);

		if (link && !link->drained) {
			nqh_link_drain(link);
			nqh_io_cancel(link);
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
