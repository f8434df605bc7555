// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps the Active Namespace ID list from missing a namespace that nvmet has announced.
 *
 * In Linux 7.3, nvmet_ns_enable() sends the event before it marks the namespace as
 * enabled. It does both under the subsystem's lock, but Identify does not take that lock.
 * If the thread is preempted in between, a host lists the namespaces too early, and gets
 * no second event. So this one command is deferred until the lock has been seen free.
 *
 * The lock's holder may be waiting for a hung disk. So no worker blocks on the lock, and
 * after a time limit the command executes anyway.
 */
#include "target.h"

/* Far longer than a thread stays preempted, and far shorter than a host's admin timeout. */
#define NQT_NS_LIST_WAIT_NS	(2ULL * NSEC_PER_SEC)
#define NQT_NS_LIST_RETRY_MS	10

static void nqt_ns_list_retry(struct work_struct *work)
{
	nqt_cmd_ready(container_of(to_delayed_work(work), struct nqt_cmd, ns_list_work),
		      NQT_EXECUTE);
}

/* Returns true if @cmd will come back to the worker later. The caller then no longer owns it. */
bool nqt_ns_list_defer(struct nqt_cmd *cmd)
{
	struct nvmet_subsys *subsys = cmd->req.sq->ctrl->subsys;

	if (mutex_trylock(&subsys->lock)) {
		mutex_unlock(&subsys->lock);
		return false;
	}
	if (ktime_get_ns() > cmd->capsule->arrived + NQT_NS_LIST_WAIT_NS)
		return false;

	INIT_DELAYED_WORK(&cmd->ns_list_work, nqt_ns_list_retry);
	queue_delayed_work(nqt_quick_wq, &cmd->ns_list_work,
			   msecs_to_jiffies(NQT_NS_LIST_RETRY_MS));
	return true;
}
