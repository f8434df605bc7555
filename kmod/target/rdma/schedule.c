// SPDX-License-Identifier: GPL-2.0
/* Translates NVMe commands for the scheduler, and implements its callbacks. */
#include <linux/blkdev.h>
#include <linux/jhash.h>

#include "target.h"

static enum nqos_op nqt_op_of(u8 opcode)
{
	switch (opcode) {
	case nvme_cmd_read:
		return NQOS_READ;
	case nvme_cmd_write:
	case nvme_cmd_zone_append:
		return NQOS_WRITE;
	case nvme_cmd_write_zeroes:
		return NQOS_WRITE_ZEROES;
	case nvme_cmd_flush:
		return NQOS_FLUSH;
	case nvme_cmd_dsm:
		return NQOS_DISCARD;
	default:
		return NQOS_OTHER;
	}
}

/* Only Read and Write have an Access Latency field. */
static enum nqos_hint nqt_hint_of(const struct nvme_rw_command *rw)
{
	u32 latency = le32_to_cpu(rw->dsmgmt) & NVME_RW_DSM_LATENCY_LOW;

	if (rw->opcode != nvme_cmd_read && rw->opcode != nvme_cmd_write)
		return NQOS_HINT_NORMAL;
	if (latency == NVME_RW_DSM_LATENCY_LOW)
		return NQOS_HINT_LOW;
	return latency == NVME_RW_DSM_LATENCY_IDLE ? NQOS_HINT_IDLE : NQOS_HINT_NORMAL;
}

/*
 * With buffered_io, nvmet opens a block device as a file. Returns NULL for a file whose
 * file system is not on a single block device.
 */
static struct block_device *nqt_bdev_of(struct nvmet_ns *ns)
{
	if (likely(ns->bdev))
		return ns->bdev;
	if (S_ISBLK(file_inode(ns->file)->i_mode))
		return I_BDEV(ns->file->f_mapping->host);
	return file_inode(ns->file)->i_sb->s_bdev;
}

static dev_t nqt_device_of(struct nvmet_ns *ns)
{
	struct block_device *bdev = nqt_bdev_of(ns);

	return bdev ? bdev->bd_dev : file_inode(ns->file)->i_sb->s_dev;
}

/* Called for an I/O command that nvmet has accepted. A passthru command has no namespace. */
void nqt_fill_qos_cmd(struct nqt_cmd *cmd)
{
	struct nvmet_ns *ns = cmd->req.ns;
	struct nqos_cmd *qos = &cmd->qos;

	qos->arrived = cmd->capsule->arrived;
	qos->nsid = ns ? ns->nsid : 0;
	qos->disk_id = ns ? nqt_device_of(ns) : 0;
	qos->op = nqt_op_of(cmd->sqe.common.opcode);
	qos->hint = nqt_hint_of(&cmd->sqe.rw);
	qos->uses_link = cmd->data.place == NQT_DATA_AT_HOST;
	/* Clusters fence hosts with reservation commands, so those must not be delayed. */
	qos->never_waits = nqt_cmd_is_reservation(cmd);

	qos->bytes = cmd->data.length;
	if (qos->op == NQOS_WRITE_ZEROES)
		qos->bytes += (le16_to_cpu(cmd->sqe.write_zeroes.length) + 1ULL) <<
			      (ns ? ns->blksize_shift : SECTOR_SHIFT);

	if (cmd->data.place != NQT_DATA_NONE)
		qos->direction = nvme_is_write(&cmd->sqe) ? NQOS_FROM_HOST : NQOS_TO_HOST;
	else
		qos->direction = qos->bytes ? NQOS_FROM_HOST : NQOS_NO_DATA;
}

/* Partitions, and files on them, count as their disk. */
static void nqt_disk_name(struct nqos_cmd *qos, char *name)
{
	const char *nqn = qos->queue->subsysnqn;
	struct nvmet_ns *ns = nqt_cmd_of(qos)->req.ns;
	struct block_device *bdev;

	if (!ns) {
		snprintf(name, NQOS_NAME_SIZE, "passthru-%08x", jhash(nqn, strlen(nqn), 0));
		return;
	}

	bdev = nqt_bdev_of(ns);
	if (bdev)
		strscpy(name, bdev->bd_disk->disk_name, NQOS_NAME_SIZE);
	else
		snprintf(name, NQOS_NAME_SIZE, "fs-%u:%u", MAJOR(qos->disk_id),
			 MINOR(qos->disk_id));
}

/* A command that nvmet has already completed was held for the link, with its data ready. */
static void nqt_dispatch(struct nqos_cmd *qos)
{
	struct nqt_cmd *cmd = nqt_cmd_of(qos);

	if (cmd->has_nvmet_refs)
		nqt_cmd_ready(cmd, NQT_RESUME);
	else
		nqt_send_result(cmd);
}

static bool nqt_is_stale(struct nqos_cmd *qos)
{
	return nqt_cmd_of(qos)->has_nvmet_refs && nqt_stale_status(nqt_cmd_of(qos));
}

static void nqt_class_changed(struct nqos_queue *qos, const char *name)
{
	nq_info_set_class(&container_of(qos, struct nqt_queue, qos)->info, name);
}

const struct nqos_ops nqt_qos_ops = {
	.dispatch	= nqt_dispatch,
	.is_stale	= nqt_is_stale,
	.disk_name	= nqt_disk_name,
	.class_changed	= nqt_class_changed,
};
