// SPDX-License-Identifier: GPL-2.0
/*
 * A reconnect can change the number of I/O queues, if the target or the online CPUs
 * have changed. blk-mq can be updated only while no request is waiting.
 */
#include <linux/delay.h>

#include "host.h"

#define NQH_SCAN_WAIT_S	5

void nqh_map_queues(struct blk_mq_tag_set *set)
{
	struct nvme_ctrl *nvme = set->driver_data;
	struct nqh_ctrl *ctrl = to_nqh_ctrl(nvme);

	ctrl->new_map_used = ctrl->new_io_queues && set->nr_hw_queues == nvme->queue_count - 1;
	nvmf_map_queues(set, nvme, ctrl->new_map_used ? ctrl->new_io_queues : ctrl->io_queues);
}

/*
 * blk_mq_update_nr_hw_queues() does not report an allocation failure. In that case it
 * either never calls map_queues, or calls it a second time with the old number of
 * queues.
 */
static int nqh_update_hw_queues(struct nqh_ctrl *ctrl, u32 *io_queues)
{
	ctrl->new_io_queues = io_queues;
	ctrl->new_map_used = false;
	blk_mq_update_nr_hw_queues(&ctrl->io_tags, ctrl->nvme.queue_count - 1);
	ctrl->new_io_queues = NULL;
	if (!ctrl->new_map_used)
		return -ENOMEM;

	memcpy(ctrl->io_queues, io_queues, sizeof(ctrl->io_queues));
	return 0;
}

/*
 * The freeze first issues the waiting requests with the old queue map. If one of them
 * is for a queue that is no longer granted, the reconnect keeps failing until
 * fast_io_fail_tmo or ctrl_loss_tmo fails that request.
 */
static int nqh_freeze_and_update(struct nqh_ctrl *ctrl, u32 *io_queues)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	int err = -EBUSY;

	/*
	 * scan_lock keeps namespaces from being added while the queues are frozen. Its
	 * holder may be waiting for this reconnect, so give up after a few tries.
	 */
	for (int waited = 0; !mutex_trylock(&nvme->scan_lock); waited++) {
		if (waited == NQH_SCAN_WAIT_S)
			return -EBUSY;
		ssleep(1);
	}

	nvme_start_freeze(nvme);
	if (nvme_wait_freeze_timeout(nvme) > 0)
		err = nqh_update_hw_queues(ctrl, io_queues);
	else
		dev_err(nvme->device, "cannot change to %u I/O queues: requests are stuck\n",
			nvme->queue_count - 1);
	nvme_unfreeze(nvme);
	mutex_unlock(&nvme->scan_lock);
	return err;
}

int nqh_change_io_queues(struct nqh_ctrl *ctrl, u32 *io_queues)
{
	bool frozen;
	int err = 0;

	nvme_unquiesce_io_queues(&ctrl->nvme);

	mutex_lock(&ctrl->frozen_lock);
	frozen = ctrl->frozen;
	if (frozen)
		err = nqh_update_hw_queues(ctrl, io_queues);
	mutex_unlock(&ctrl->frozen_lock);

	return frozen ? err : nqh_freeze_and_update(ctrl, io_queues);
}
