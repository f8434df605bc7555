// SPDX-License-Identifier: GPL-2.0
/* The workqueues, and waking a queue's worker. */
#include "target.h"

struct workqueue_struct *nqt_disk_wq;
struct workqueue_struct *nqt_quick_wq;
struct workqueue_struct *nqt_stop_wq;
struct workqueue_struct *nqt_close_wq;

void nqt_exec_wake(struct nqt_queue *queue)
{
	lockdep_assert_held(&queue->lock);

	/*
	 * Admin queues use nqt_quick_wq, so keep-alives run even if a disk blocks all
	 * I/O workers.
	 */
	queue_work_on(queue->cpu, queue->info.qid ? nqt_disk_wq : nqt_quick_wq, &queue->exec_work);
}

/*
 * The first two are per CPU and of high priority, so work that a completion handler
 * queues runs as soon as that round of polling the CQ ends. That is how commands and
 * responses are gathered into batches.
 */
int nqt_workqueues_init(void)
{
	unsigned int per_cpu = WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM;
	unsigned int unbound = WQ_UNBOUND | WQ_MEM_RECLAIM;

	nqt_disk_wq = alloc_workqueue("nvmeqos-disk", per_cpu, WQ_MAX_ACTIVE);
	nqt_quick_wq = alloc_workqueue("nvmeqos-quick", per_cpu, WQ_MAX_ACTIVE);
	nqt_stop_wq = alloc_workqueue("nvmeqos-stop", unbound, 0);
	nqt_close_wq = alloc_workqueue("nvmeqos-close", unbound, WQ_MAX_ACTIVE);
	return nqt_disk_wq && nqt_quick_wq && nqt_stop_wq && nqt_close_wq ? 0 : -ENOMEM;
}

void nqt_workqueues_exit(void)
{
	struct workqueue_struct *all[] = { nqt_close_wq, nqt_stop_wq, nqt_disk_wq, nqt_quick_wq };

	for (int i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i])
			destroy_workqueue(all[i]);
}
