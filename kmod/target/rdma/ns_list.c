// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps a host from looking for a namespace that nvmet has announced but not yet enabled.
 *
 * In Linux 7.3, nvmet_ns_enable() sends the event before it marks the namespace as
 * enabled. It does both under the subsystem's lock, but Identify does not take that lock.
 * If the thread is preempted in between, a host scans too early, and gets no second
 * event. So the commands that begin a scan are deferred until the lock is seen free.
 *
 * The lock's holder may be waiting for a hung disk. So no worker blocks on the lock, and
 * after a limited number of retries the command executes anyway.
 */
#include "target.h"

/*
 * Together about 2 s, which is far longer than a thread stays preempted, and far shorter
 * than a host's admin timeout.
 */
#define NQT_NS_LIST_RETRIES	100
#define NQT_NS_LIST_RETRY_MS	20

/* The CNS of the Active Namespace ID list for one command set. Linux 6.12 has no name for it. */
#define NQT_CNS_NS_ACTIVE_LIST_CS	0x07

static bool nqt_is_ns_list(const struct nvme_command *sqe)
{
	if (sqe->common.opcode == nvme_admin_get_log_page)
		return sqe->get_log_page.lid == NVME_LOG_CHANGED_NS;
	return sqe->common.opcode == nvme_admin_identify &&
	       (sqe->identify.cns == NVME_ID_CNS_NS_ACTIVE_LIST ||
		sqe->identify.cns == NQT_CNS_NS_ACTIVE_LIST_CS);
}

static void nqt_ns_list_retry(struct work_struct *work)
{
	nqt_cmd_ready(container_of(to_delayed_work(work), struct nqt_cmd, ns_list_work),
		      NQT_EXECUTE);
}

/*
 * Takes any command of an admin queue. Returns true if it was deferred or has failed, and
 * the caller then no longer owns it.
 */
bool nqt_ns_list_defer(struct nqt_cmd *cmd)
{
	struct nvmet_subsys *subsys;

	if (!nqt_is_ns_list(&cmd->sqe))
		return false;
	if (cmd->ns_list_retries && nqt_end_if_stale(cmd))
		return true;

	subsys = cmd->req.sq->ctrl->subsys;
	if (mutex_trylock(&subsys->lock)) {
		mutex_unlock(&subsys->lock);
		return false;
	}
	if (cmd->ns_list_retries == NQT_NS_LIST_RETRIES)
		return false;

	cmd->ns_list_retries++;
	INIT_DELAYED_WORK(&cmd->ns_list_work, nqt_ns_list_retry);
	queue_delayed_work(nqt_quick_wq, &cmd->ns_list_work,
			   msecs_to_jiffies(NQT_NS_LIST_RETRY_MS));
	return true;
}
