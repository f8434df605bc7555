// SPDX-License-Identifier: GPL-2.0
/*
 * A controller's life cycle: the first connect, resets, failures, reconnects and
 * deletion.
 *
 * Error recovery is a reset with NQH_FAILED set. It differs from a requested reset in
 * three ways: no more commands are sent to the target, waiting I/O may fail over, and
 * the first attempt to reconnect comes after reconnect_delay.
 */
#include "host.h"
#include "trace.h"

static void nqh_abort_work(struct work_struct *work)
{
	struct nqh_ctrl *ctrl = container_of(work, struct nqh_ctrl, abort_work);

	mutex_lock(&ctrl->conns_lock);
	nqh_assoc_stop(ctrl, 0);
	mutex_unlock(&ctrl->conns_lock);
}

/* Returns 0, a negative errno or an NVMe status. */
static int nqh_ctrl_connect(struct nqh_ctrl *ctrl)
{
	int err = nqh_assoc_up(ctrl);

	/* A queue is no longer wanted, or has changed its type and needs another mark and CQ. */
	if (err == -ERESTART) {
		nqh_assoc_down(ctrl);
		err = nqh_assoc_up(ctrl);
	}
	if (!err && !nvme_change_ctrl_state(&ctrl->nvme, NVME_CTRL_LIVE))
		err = -ENODEV;
	trace_nqh_ctrl_connect(ctrl->nvme.instance, err);
	if (err)
		nqh_assoc_down(ctrl);
	return err;
}

static void nqh_ctrl_resume(struct nqh_ctrl *ctrl)
{
	ctrl->nvme.nr_reconnects = 0;
	nvme_start_ctrl(&ctrl->nvme);

	/* A connection that failed just before the controller went live could not start a reset. */
	if (test_bit(NQH_FAILED, &ctrl->flags))
		nvme_reset_ctrl(&ctrl->nvme);
}

static void nqh_ctrl_retry_later(struct nqh_ctrl *ctrl, int err)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;

	/* The wait may be long, so let multipath and fast_io_fail_tmo deal with the I/O. */
	nvme_unquiesce_io_queues(nvme);

	if (nvme_ctrl_state(nvme) != NVME_CTRL_CONNECTING)
		return;
	if (test_bit(NQH_DEVICE_GONE, &ctrl->flags) ||
	    !nvmf_should_reconnect(nvme, err)) {
		nvme_delete_ctrl(nvme);
		return;
	}
	dev_info(nvme->device, "reconnecting in %u s\n", nvme->opts->reconnect_delay);
	queue_delayed_work(nvme_wq, &ctrl->retry_work,
			   (unsigned long)nvme->opts->reconnect_delay * HZ);
}

static void nqh_ctrl_reconnect_done(struct nqh_ctrl *ctrl, int err)
{
	if (!err) {
		nqh_ctrl_resume(ctrl);
		return;
	}
	ctrl->nvme.nr_reconnects++;
	dev_info(ctrl->nvme.device, "reconnect attempt %d failed: %d\n",
		 ctrl->nvme.nr_reconnects, err);
	nqh_ctrl_retry_later(ctrl, err);
}

static void nqh_retry_work(struct work_struct *work)
{
	struct nqh_ctrl *ctrl =
		container_of(to_delayed_work(work), struct nqh_ctrl, retry_work);
	int err = nqh_ctrl_connect(ctrl);

	if (!err) {
		dev_info(ctrl->nvme.device, "reconnected\n");
		/* Count this attempt and the failed ones before it. */
		nq_count_reconnects(&ctrl->nvme, ctrl->nvme.nr_reconnects + 1);
	}
	nqh_ctrl_reconnect_done(ctrl, err);
}

/* Ends the association, first disabling the controller if the admin queue still works. */
static void nqh_ctrl_teardown(struct nqh_ctrl *ctrl, bool shutdown)
{
	struct nqh_conn *admin = nqh_ctrl_conn(ctrl, 0);

	/*
	 * Stop admin commands first. A disabled controller fails them with Do Not
	 * Retry, from which a scan would conclude that its namespace is gone.
	 */
	mutex_lock(&ctrl->conns_lock);
	if (admin && admin->state == NQH_CONN_READY)
		WRITE_ONCE(admin->state, NQH_CONN_OPEN);
	nqh_assoc_stop(ctrl, 1);
	mutex_unlock(&ctrl->conns_lock);

	if (admin && !test_bit(NQH_FAILED, &ctrl->flags)) {
		/* Let submitters that saw the connection ready post their commands first. */
		synchronize_rcu_expedited();
		nvme_disable_ctrl(&ctrl->nvme, shutdown);
	}
	nqh_assoc_down(ctrl);
}

/* Connects with the new mark or, failing that, with the old. */
static int nqh_ctrl_connect_new_tos(struct nqh_ctrl *ctrl, struct nqh_tos_change *tos_change)
{
	int old = ctrl->requested_tos;

	ctrl->requested_tos = tos_change->tos;
	tos_change->result = nqh_ctrl_connect(ctrl);
	if (!tos_change->result)
		return 0;

	dev_warn(ctrl->nvme.device, "cannot connect with tos %d; going back to %d\n",
		 tos_change->tos, old);
	ctrl->requested_tos = old;
	return nqh_ctrl_connect(ctrl);
}

static void nqh_reset_work(struct work_struct *work)
{
	struct nqh_ctrl *ctrl = container_of(work, struct nqh_ctrl, nvme.reset_work);
	struct nqh_tos_change *tos_change = xchg(&ctrl->tos_change, NULL);
	struct nvme_ctrl *nvme = &ctrl->nvme;
	bool failed, attempt = false;
	int err = 0;

	wait_for_completion(&ctrl->created);

	/* If the state has changed, a deletion has started and will do the teardown. */
	if (nvme_ctrl_state(nvme) != NVME_CTRL_RESETTING) {
		if (tos_change)
			complete(&tos_change->done);
		return;
	}

	nvme_stop_ctrl(nvme);
	failed = test_bit(NQH_FAILED, &ctrl->flags);
	if (!failed)
		nvme_quiesce_io_queues(nvme);
	nqh_ctrl_teardown(ctrl, false);

	if (nvme_change_ctrl_state(nvme, NVME_CTRL_CONNECTING) && !failed) {
		attempt = true;
		err = tos_change ? nqh_ctrl_connect_new_tos(ctrl, tos_change) :
				   nqh_ctrl_connect(ctrl);
	}

	/*
	 * Complete it before resuming, which can wait for a submitter that is blocked
	 * by the tos change's freeze.
	 */
	if (tos_change)
		complete(&tos_change->done);

	if (attempt)
		nqh_ctrl_reconnect_done(ctrl, err);
	else
		nqh_ctrl_retry_later(ctrl, 0);
}

/*
 * A subsystem may reject the reset, or reset before it has responded. The core then
 * leaves the controller in RESETTING, where no other reset can start and I/O waits, so
 * we schedule the reset ourselves.
 */
int nqh_ctrl_reset_subsystem(struct nvme_ctrl *nvme)
{
	int err = nvmf_subsystem_reset(nvme);

	if (err)
		nvme_try_sched_reset(nvme);
	return err;
}

/* Called by nvme_stop_ctrl(), which a deletion calls before it removes the namespaces. */
void nqh_ctrl_stop_work(struct nvme_ctrl *nvme)
{
	struct nqh_ctrl *ctrl = to_nqh_ctrl(nvme);

	cancel_delayed_work_sync(&ctrl->retry_work);
	if (current_work() == &nvme->reset_work)
		return;

	/* A firmware activation that is interrupted by a deletion leaves the queues quiesced. */
	nvme_unquiesce_io_queues(nvme);

	/* Namespaces must not be removed while a tos change has them frozen. */
	mutex_lock(&ctrl->tos_change_lock);
	mutex_unlock(&ctrl->tos_change_lock);
}

/* The controller must have no connections, and must not connect again. */
static void nqh_ctrl_cleanup(struct nvme_ctrl *nvme)
{
	/* A reset that changed the state before the deletion may have been queued only now. */
	cancel_work_sync(&nvme->reset_work);
	/* The last attempt to connect may have started the ANA timer. */
	nvme_stop_ctrl(nvme);

	if (nvme->tagset)
		nvme_remove_io_tag_set(nvme);
	if (nvme->admin_tagset)
		nvme_remove_admin_tag_set(nvme);
}

void nqh_ctrl_delete(struct nvme_ctrl *nvme)
{
	nqh_ctrl_teardown(to_nqh_ctrl(nvme), true);
	nqh_ctrl_cleanup(nvme);
}

void nqh_ctrl_init(struct nqh_ctrl *ctrl)
{
	for (unsigned int qid = 0; qid < ctrl->max_queues; qid++) {
		ctrl->queues[qid].ctrl = ctrl;
		INIT_WORK(&ctrl->queues[qid].connect_work, nqh_io_queue_connect_work);
	}

	nqh_marks_clear(&ctrl->marks);
	mutex_init(&ctrl->conns_lock);
	mutex_init(&ctrl->tos_change_lock);
	mutex_init(&ctrl->frozen_lock);
	init_completion(&ctrl->created);
	INIT_WORK(&ctrl->nvme.reset_work, nqh_reset_work);
	INIT_WORK(&ctrl->abort_work, nqh_abort_work);
	INIT_DELAYED_WORK(&ctrl->retry_work, nqh_retry_work);
}

/* Makes the first connection attempt. A failure is not retried, and leaves no work running. */
int nqh_ctrl_start(struct nqh_ctrl *ctrl)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	int err = -EBUSY;

	if (nvme_change_ctrl_state(nvme, NVME_CTRL_CONNECTING))
		err = nqh_ctrl_connect(ctrl);

	if (!err) {
		set_bit(NQH_OWNS_OPTIONS, &ctrl->flags);
		dev_info(nvme->device, "connected to \"%s\" at %pISpcs, tos %d\n",
			 nvmf_ctrl_subsysnqn(nvme), &ctrl->target_addr,
			 ctrl->marks.tos[NVMEQOS_QUEUE_IO]);
		nqh_ctrl_resume(ctrl);
	}
	complete_all(&ctrl->created);
	if (err)
		nqh_ctrl_cleanup(nvme);
	return err;
}
