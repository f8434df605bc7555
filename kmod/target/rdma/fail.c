// SPDX-License-Identifier: GPL-2.0
/* Starts closing a queue, from any context. queue.c carries it out. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "target.h"

static __printf(2, 3) void nqt_queue_warn(struct nqt_queue *queue, const char *fmt, ...)
{
	struct va_format why = { .fmt = fmt };
	va_list args;

	va_start(args, fmt);
	why.va = &args;
	pr_warn_ratelimited("port %d: closing queue %u of %pISc: %pV\n", queue->info.portid,
			    queue->info.qid, &queue->peer, &why);
	va_end(args);
}

static void nqt_queue_close_locked(struct nqt_queue *queue, bool fatal)
{
	lockdep_assert_held(&queue->lock);
	if (queue->closing)
		return;

	WRITE_ONCE(queue->closing, true);
	queue->fatal = fatal;
	queue_work(nqt_stop_wq, &queue->stop_work);
	queue_work(nqt_close_wq, &queue->close_work);
}

/* May be called in any context, and more than once. */
void nqt_queue_close(struct nqt_queue *queue, bool fatal)
{
	unsigned long flags;

	spin_lock_irqsave(&queue->lock, flags);
	nqt_queue_close_locked(queue, fatal);
	spin_unlock_irqrestore(&queue->lock, flags);
}

/*
 * Closes a queue whose QP has failed. The completion or event with the cause may arrive
 * later, and will still be logged. Returns true if the queue was open.
 */
static bool nqt_queue_close_flushed(struct nqt_queue *queue, bool fatal)
{
	unsigned long flags;
	bool was_open;

	spin_lock_irqsave(&queue->lock, flags);
	was_open = !queue->closing;
	queue->cause_unknown |= was_open;
	nqt_queue_close_locked(queue, fatal);
	spin_unlock_irqrestore(&queue->lock, flags);
	return was_open;
}

/* Logs only the first error, because later ones result from it or from closing the queue. */
void nqt_queue_fail(struct nqt_queue *queue, const char *fmt, ...)
{
	struct va_format why = { .fmt = fmt };
	unsigned long flags;
	bool is_first;
	va_list args;

	spin_lock_irqsave(&queue->lock, flags);
	is_first = !queue->closing || queue->cause_unknown;
	queue->cause_unknown = false;
	nqt_queue_close_locked(queue, true);
	spin_unlock_irqrestore(&queue->lock, flags);
	if (!is_first)
		return;

	va_start(args, fmt);
	why.va = &args;
	nqt_queue_warn(queue, "%pV", &why);
	va_end(args);
}

/* Closes the queue if posting a work request failed. The caller holds the queue's lock. */
void nqt_check_post(struct nqt_queue *queue, int err)
{
	if (likely(!err))
		return;

	pr_err_ratelimited("port %d: %s refused a work request: %d\n", queue->info.portid,
			   queue->qp->device->name, err);
	/* Some drivers refuse work for a QP that has failed. */
	queue->cause_unknown |= !queue->closing;
	nqt_queue_close_locked(queue, true);
}

bool nqt_wc_failed(struct ib_wc *wc, const char *what)
{
	struct nqt_queue *queue = wc->qp->qp_context;

	if (likely(wc->status == IB_WC_SUCCESS))
		return false;

	if (wc->status != IB_WC_WR_FLUSH_ERR)
		nqt_queue_fail(queue, "%s failed: %s", what, ib_wc_status_msg(wc->status));
	else if (nqt_on_iwarp(queue))	/* iWARP also flushes on an orderly disconnect. */
		nqt_queue_close_flushed(queue, false);
	else if (nqt_queue_close_flushed(queue, true))
		nqt_queue_warn(queue, "%s failed: %s", what, ib_wc_status_msg(wc->status));
	return true;
}

/*
 * Drivers call this under locks that they also take when we post under the queue's
 * lock. So it must not take that lock, and defers to a work item.
 */
void nqt_qp_event(struct ib_event *event, void *context)
{
	struct nqt_queue *queue = context;

	if (event->event == IB_EVENT_QP_LAST_WQE_REACHED)
		complete(&queue->last_receive);
	if (event->event < BITS_PER_LONG && !test_and_set_bit(event->event, &queue->qp_events))
		queue_work(nqt_quick_wq, &queue->event_work);
}

void nqt_event_work(struct work_struct *work)
{
	static const enum ib_event_type errors[] = {
		IB_EVENT_QP_FATAL, IB_EVENT_QP_REQ_ERR, IB_EVENT_QP_ACCESS_ERR
	};
	struct nqt_queue *queue = container_of(work, struct nqt_queue, event_work);
	unsigned long events = xchg(&queue->qp_events, 0);

	for (int i = 0; i < ARRAY_SIZE(errors); i++)
		if (events & BIT(errors[i]))
			nqt_queue_fail(queue, "%s", ib_event_msg(errors[i]));
	if (events & BIT(IB_EVENT_QP_LAST_WQE_REACHED))
		nqt_queue_close_flushed(queue, false);

	/* COMM_EST means that the host's RTU was lost. A closing queue's id may be destroyed. */
	spin_lock_irq(&queue->lock);
	if ((events & BIT(IB_EVENT_COMM_EST)) && !queue->closing)
		rdma_notify(queue->id, IB_EVENT_COMM_EST);
	spin_unlock_irq(&queue->lock);
}
