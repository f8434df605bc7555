// SPDX-License-Identifier: GPL-2.0
/*
 * A reconnect can change the number of I/O queues and their CPUs, if the target or the
 * online CPUs have changed. blk-mq can be updated only while no request is waiting.
 */
#include <linux/delay.h>

#include "host.h"

#define NQH_SCAN_WAIT_S	5

static unsigned int nqh_count_online_cpus(const struct blk_mq_queue_map *map, unsigned int hctx)
{
	unsigned int cpu, count = 0;

	for_each_online_cpu(cpu)
		count += map->mq_map[cpu] == hctx;
	return count;
}

/* Without one, blk-mq refuses to allocate the queue's Connect command. */
bool nqh_queue_has_online_cpu(const struct nqh_ctrl *ctrl, unsigned int qid)
{
	const struct blk_mq_tag_set *set = &ctrl->io_tags;

	for (unsigned int type = 0; type < set->nr_maps; type++)
		if (set->map[type].nr_queues && nqh_count_online_cpus(&set->map[type], qid - 1))
			return true;
	return false;
}

/* If the queue has no online CPU, takes one from a queue that has several. */
static void nqh_map_online_cpu(struct blk_mq_queue_map *map, unsigned int hctx)
{
	unsigned int cpu;

	if (nqh_count_online_cpus(map, hctx))
		return;
	for_each_online_cpu(cpu) {
		if (nqh_count_online_cpus(map, map->mq_map[cpu]) > 1) {
			map->mq_map[cpu] = hctx;
			return;
		}
	}
}

void nqh_map_queues(struct blk_mq_tag_set *set)
{
	struct nvme_ctrl *nvme = set->driver_data;
	struct nqh_ctrl *ctrl = to_nqh_ctrl(nvme);
	unsigned int nr_maps;
	u32 *io_queues;

	ctrl->new_map_used = ctrl->new_io_queues && set->nr_hw_queues == nvme->queue_count - 1;
	io_queues = ctrl->new_map_used ? ctrl->new_io_queues : ctrl->io_queues;
	nvmf_map_queues(set, nvme, io_queues);

	/* That has spread the queues over offline CPUs too. */
	nr_maps = io_queues[HCTX_TYPE_POLL] ? HCTX_MAX_TYPES : HCTX_TYPE_POLL;
	for (struct blk_mq_queue_map *map = set->map; map < set->map + nr_maps; map++)
		for (unsigned int i = 0; i < map->nr_queues; i++)
			nqh_map_online_cpu(map, map->queue_offset + i);

	/* Maps that share their queues must be equal, even if a CPU came or went meanwhile. */
	if (!io_queues[HCTX_TYPE_READ])
		memcpy(set->map[HCTX_TYPE_READ].mq_map, set->map[HCTX_TYPE_DEFAULT].mq_map,
		       nr_cpu_ids * sizeof(*set->map->mq_map));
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

	/* The association may have to be set up again, which would cancel new requests. */
	if (!err)
		nvme_quiesce_io_queues(nvme);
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
