// SPDX-License-Identifier: GPL-2.0
/*
 * Maps a request's data. It is either sent in the capsule, or registered under a key
 * that covers only that buffer and allows only the access that the command needs.
 */
#include <linux/module.h>

#include "host.h"
#include "../common/pi.h"

#define NQH_SGL_KEYED		(NVME_KEY_SGL_FMT_DATA_DESC << 4)
#define NQH_SGL_IN_CAPSULE	(NVME_SGL_FMT_DATA_DESC << 4 | NVME_SGL_FMT_OFFSET)

bool nqh_register_always = true;
module_param_named(register_always, nqh_register_always, bool, 0444);
MODULE_PARM_DESC(register_always,
		 "Register every buffer. Turning this off lets targets read and write all of this machine's memory");

static void nqh_set_keyed_sgl(struct nvme_command *cmd, u8 subtype, u64 addr,
			      u32 length, u32 key)
{
	struct nvme_keyed_sgl_desc *sgl = &cmd->common.dptr.ksgl;

	sgl->type = NQH_SGL_KEYED | subtype;
	sgl->addr = cpu_to_le64(addr);
	put_unaligned_le32(key, sgl->key);
	put_unaligned_le24(length, sgl->length);
}

static void nqh_table_release(struct nqh_conn *conn, struct request *rq,
			      struct sg_table *table, unsigned int inline_entries)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);

	if (!table->sgl)
		return;

	if (table->nents)
		ib_dma_unmap_sg(conn->device, table->sgl, table->nents, rq_dma_dir(rq));
	if (unlikely(req->copied)) {
		if (table->nents && rq_data_dir(rq) == READ)
			nqh_copy_back(table, rq);
		nqh_copy_free(table);
	}
	sg_free_table_chained(table, inline_entries);
	table->sgl = NULL;
}

void nqh_unmap(struct nqh_conn *conn, struct request *rq)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);

	nqh_table_release(conn, rq, &req->data, NVME_INLINE_SG_CNT);
	nqh_table_release(conn, rq, &req->meta, NVME_INLINE_METADATA_SG_CNT);
}

/*
 * Maps the data of @rq or its metadata, and returns the number of DMA segments. The
 * table's nents is the number of entries to unmap, and its sgl is NULL while it is
 * unused. A request with metadata is never copied.
 */
static int nqh_table_map(struct nqh_conn *conn, struct request *rq, bool meta)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);
	struct sg_table *table = meta ? &req->meta : &req->data;
	bool copied = req->copied;
	int entries, mapped;

	table->sgl = meta ? req->meta_sg : req->data_sg;
	if (copied)
		entries = DIV_ROUND_UP(blk_rq_payload_bytes(rq), PAGE_SIZE);
	else
		entries = meta ? nq_rq_integrity_segments(rq) : blk_rq_nr_phys_segments(rq);
	if (sg_alloc_table_chained(table, entries, table->sgl,
				   meta ? NVME_INLINE_METADATA_SG_CNT : NVME_INLINE_SG_CNT)) {
		table->sgl = NULL;
		return -ENOMEM;
	}

	table->nents = 0;
	if (!copied)
		entries = meta ? blk_rq_map_integrity_sg(rq, table->sgl) :
				 blk_rq_map_sg(rq, table->sgl);
	else if (nqh_copy_make(table, rq))
		return -ENOMEM;

	/* A bounce buffer is page-aligned only if it is a whole page long. */
	if (unlikely(copied) && !conn->siw)
		sg_last(table->sgl, entries)->length = PAGE_SIZE;

	mapped = ib_dma_map_sg(conn->device, table->sgl, entries, rq_dma_dir(rq));
	if (mapped <= 0)
		return -EIO;
	table->nents = entries;
	return mapped;
}

/* Starting a write remaps its reference tags after the DMA mapping, so they need a sync. */
void nqh_sync_metadata(struct nqh_conn *conn, struct request *rq)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);

	if (req->meta.sgl && rq_data_dir(rq) == WRITE)
		nq_dma_sync_outgoing(conn->device, req->meta.sgl, req->meta.nents, true);
}

static void nqh_map_in_capsule(struct nqh_slot *slot, struct request *rq,
			       int segments, struct nvme_command *cmd)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);
	struct scatterlist *sg;
	int i;

	for_each_sg(req->data.sgl, sg, segments, i)
		slot->sge[slot->send.num_sge++] = (struct ib_sge) {
			sg_dma_address(sg), sg_dma_len(sg), slot->sge[0].lkey
		};

	cmd->common.dptr.sgl = (struct nvme_sgl_desc) {
		.type = NQH_SGL_IN_CAPSULE,
		.length = cpu_to_le32(blk_rq_payload_bytes(rq)),
	};
}

/* Prepares the work request that registers @mr, with a new key, before the slot's send. */
static void nqh_register(struct nqh_slot *slot, struct request *rq,
			 struct ib_mr *mr, enum ib_wr_opcode opcode)
{
	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	slot->reg.wr.opcode = opcode;
	slot->reg.mr = mr;
	slot->reg.key = mr->rkey;
	slot->reg.access = rq_data_dir(rq) == WRITE ? IB_ACCESS_REMOTE_READ :
			   IB_ACCESS_REMOTE_WRITE | IB_ACCESS_LOCAL_WRITE;
}

static bool nqh_try_map_mr(struct ib_mr *mr, struct nqh_request *req, int segments)
{
	return ib_map_mr_sg(mr, req->data.sgl, segments, NULL, NVME_CTRL_PAGE_SIZE) == segments;
}

/* Replaces the mapping of the data with one of a copy, and maps @mr to that. */
static int nqh_map_mr_to_copy(struct nqh_conn *conn, struct ib_mr *mr, struct request *rq)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);
	int segments;

	if (ib_uses_virt_dma(conn->device))
		return -EINVAL;

	nqh_unmap(conn, rq);
	req->copied = true;
	segments = nqh_table_map(conn, rq, false);
	if (segments < 0)
		return segments;
	if (!nqh_try_map_mr(mr, req, segments))
		return -EINVAL;

	/* The last page is mapped whole, but the key must cover only the data. */
	mr->length = blk_rq_payload_bytes(rq);
	return 0;
}

static int nqh_map_keyed(struct nqh_conn *conn, struct nqh_slot *slot, struct request *rq,
			 int segments, struct nvme_command *cmd)
{
	struct ib_mr *mr = slot->mr;

	/* The virt boundary keeps gaps out of a request, but bounce buffers can add them. */
	if (unlikely(!nqh_try_map_mr(mr, blk_mq_rq_to_pdu(rq), segments))) {
		int err = nqh_map_mr_to_copy(conn, mr, rq);

		if (err)
			return err;
	}

	nqh_register(slot, rq, mr, IB_WR_REG_MR);
	nqh_set_keyed_sgl(cmd, NVME_SGL_FMT_INVALIDATE, mr->iova, mr->length, mr->rkey);
	return 0;
}

/* The device interleaves data and protection information on the wire. */
static int nqh_map_pi(struct nqh_conn *conn, struct nqh_slot *slot,
		      struct request *rq, int segments,
		      struct nvme_command *cmd)
{
	struct nqh_request *req = blk_mq_rq_to_pdu(rq);
	struct nvme_ns *ns = rq->q->queuedata;
	unsigned int block_shift = nq_ns_format(ns)->lba_shift;
	u32 bytes = blk_rq_payload_bytes(rq);
	struct ib_mr *mr = slot->pi_mr;
	int meta_segments = 0;

	if (blk_integrity_rq(rq))
		meta_segments = nqh_table_map(conn, rq, true);
	if (meta_segments < 0)
		return meta_segments;

	if (ib_map_mr_sg_pi(mr, req->data.sgl, segments, NULL, req->meta.sgl,
			    meta_segments, NULL, NVME_CTRL_PAGE_SIZE))
		return -EINVAL;

	nq_pi_set_sig_attrs(cmd, block_shift, nq_ns_format(ns)->pi_type,
			    NQ_PI_ABSENT_IN_MEMORY, mr->sig_attrs);
	nqh_register(slot, rq, mr, IB_WR_REG_MR_INTEGRITY);

	/* A signature MR does not support remote invalidation. */
	bytes += (bytes >> block_shift) * nq_ns_format(ns)->ms;
	nqh_set_keyed_sgl(cmd, NVME_SGL_FMT_ADDRESS, mr->iova, bytes, mr->rkey);
	return 0;
}

static bool nqh_needs_pi(struct nqh_conn *conn, struct request *rq, u8 opcode)
{
	struct nvme_ns *ns = rq->q->queuedata;

	return conn->pi && ns && nvme_ns_has_pi(nq_ns_format(ns)) &&
	       (opcode == nvme_cmd_read || opcode == nvme_cmd_write);
}

/* Fills in @cmd's data pointer, and the work requests in @slot that it depends on. */
int nqh_map(struct nqh_conn *conn, struct nqh_slot *slot, struct request *rq,
	    struct nvme_command *cmd)
{
	struct nqh_request *req;
	int segments, err = 0;

	cmd->common.flags |= NVME_CMD_SGL_METABUF;
	slot->send.num_sge = 1;
	slot->reg.mr = NULL;

	if (!rq || !blk_rq_nr_phys_segments(rq)) {
		nqh_set_keyed_sgl(cmd, NVME_SGL_FMT_ADDRESS, 0, 0, 0);
		return 0;
	}

	req = blk_mq_rq_to_pdu(rq);
	req->copied = unlikely(conn->siw) && rq_data_dir(rq) == WRITE;
	segments = nqh_table_map(conn, rq, false);
	if (unlikely(segments < 0))
		err = segments;
	else if (nqh_needs_pi(conn, rq, cmd->common.opcode))
		err = nqh_map_pi(conn, slot, rq, segments, cmd);
	else if (rq_data_dir(rq) == WRITE && segments < conn->size.send_sges &&
		 blk_rq_payload_bytes(rq) <= conn->inline_bytes)
		nqh_map_in_capsule(slot, rq, segments, cmd);
	else if (!nqh_register_always && segments == 1)
		nqh_set_keyed_sgl(cmd, NVME_SGL_FMT_ADDRESS, sg_dma_address(req->data.sgl),
				  sg_dma_len(req->data.sgl), conn->pd->unsafe_global_rkey);
	else
		err = nqh_map_keyed(conn, slot, rq, segments, cmd);

	if (unlikely(err))
		nqh_unmap(conn, rq);
	return err;
}
