// SPDX-License-Identifier: GPL-2.0
/*
 * Changes the mark of a live controller. A connected QP's mark cannot change, so this
 * resets the controller. I/O is frozen meanwhile, because a reset would fail the
 * requests that may not be retried.
 */
#include "host.h"

/* Returns true if a reset has started that will complete @tos_change. */
static bool nqh_start_reset(struct nqh_ctrl *ctrl, struct nqh_tos_change *tos_change)
{
	/* If this state change succeeds, the next run of reset_work is for this change. */
	if (!nvme_change_ctrl_state(&ctrl->nvme, NVME_CTRL_RESETTING))
		return false;

	xchg(&ctrl->tos_change, tos_change);
	return !nvme_try_sched_reset(&ctrl->nvme) || !xchg(&ctrl->tos_change, NULL);
}

static void nqh_set_frozen(struct nqh_ctrl *ctrl, bool frozen)
{
	mutex_lock(&ctrl->frozen_lock);
	ctrl->frozen = frozen;
	mutex_unlock(&ctrl->frozen_lock);
}

/* The caller must hold tos_change_lock. */
int nqh_change_tos(struct nqh_ctrl *ctrl, int tos)
{
	struct nqh_tos_change tos_change = { .tos = tos, .result = -EBUSY };
	struct nvme_ctrl *nvme = &ctrl->nvme;
	bool waiting = false;

	init_completion(&tos_change.done);

	/* scan_lock keeps namespaces from being added or removed during the freeze. */
	if (mutex_lock_killable(&nvme->scan_lock))
		return -EINTR;

	if (nvme_ctrl_state(nvme) == NVME_CTRL_LIVE) {
		nvme_start_freeze(nvme);
		/*
		 * The reset may wait for ANA work, which may wait for an ioctl that is
		 * blocked by the freeze. So the freeze must have a timeout.
		 */
		if (nvme_wait_freeze_timeout(nvme) > 0) {
			nqh_set_frozen(ctrl, true);
			waiting = nqh_start_reset(ctrl, &tos_change) &&
				  !wait_for_completion_timeout(&tos_change.done, NVME_IO_TIMEOUT);
			nqh_set_frozen(ctrl, false);
		}
		nvme_unfreeze(nvme);
	}
	mutex_unlock(&nvme->scan_lock);

	if (waiting)
		wait_for_completion(&tos_change.done);
	return tos_change.result > 0 ? -EIO : tos_change.result;
}
