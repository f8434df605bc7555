// SPDX-License-Identifier: GPL-2.0
/*
 * A reconnect can bring other numbers of I/O queues than before, when the target
 * or the CPUs have changed. blk-mq can be told only while no request waits.
 */
#include <linux/delay.h>

#include "host.h"

#define NQH_SCAN_WAIT_S	5

static void nqh_set_shape(struct nqh_ctrl *ctrl, const u32 *shape)
{
	memcpy(ctrl->shape, shape, sizeof(ctrl->shape));
	blk_mq_update_nr_hw_queues(&ctrl->io_tags, ctrl->nvme.queue_count - 1);
}

/*
 * Requests that are waiting go out first, in the old shape. One that waits for
 * a queue that is no longer granted keeps the reconnect failing, until
 * fast_io_fail_tmo or ctrl_loss_tmo ends it.
 */
static int nqh_freeze_and_set_shape(struct nqh_ctrl *ctrl, const u32 *shape)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	bool idle;

	/*
	 * No namespace may appear between the freeze and the thaw. Whoever has
	 * the lock may be waiting for this very reconnect, so do not insist.
	 */
	for (int waited = 0; !mutex_trylock(&nvme->scan_lock); waited++) {
		if (waited == NQH_SCAN_WAIT_S)
			return -EBUSY;
		ssleep(1);
	}

	nvme_start_freeze(nvme);
	idle = nvme_wait_freeze_timeout(nvme, NVME_IO_TIMEOUT) > 0;
	if (idle)
		nqh_set_shape(ctrl, shape);
	nvme_unfreeze(nvme);
	mutex_unlock(&nvme->scan_lock);

	if (!idle)
		dev_err(nvme->device, "cannot change to %u I/O queues: requests are stuck\n",
			nvme->queue_count - 1);
	return idle ? 0 : -EBUSY;
}

int nqh_reshape(struct nqh_ctrl *ctrl, const u32 *shape)
{
	bool frozen;

	nvme_unquiesce_io_queues(&ctrl->nvme);

	mutex_lock(&ctrl->frozen_lock);
	frozen = ctrl->frozen;
	if (frozen)
		nqh_set_shape(ctrl, shape);
	mutex_unlock(&ctrl->frozen_lock);

	return frozen ? 0 : nqh_freeze_and_set_shape(ctrl, shape);
}
