// SPDX-License-Identifier: GPL-2.0
/*
 * A command's data buffer, and the RDMA transfer that fills or empties it.
 *
 * Setting up a transfer can sleep, and nvmet completes commands in any context.
 * So a buffer is mapped for DMA before the command runs. Data from the host is
 * unmapped before nvmet reads it; data for the host is synced after nvmet wrote it.
 */
#include "target.h"
#include "../../common/pi.h"

static void nqt_use_page(struct nqt_cmd *cmd, struct page *page, unsigned int offset)
{
	sg_init_table(&cmd->sg, 1);
	sg_set_page(&cmd->sg, page, cmd->data.length, offset);
	cmd->req.sg = &cmd->sg;
	cmd->req.sg_cnt = 1;
}

/*
 * A read of a namespace fills all of its buffer or fails. Other commands can
 * succeed without, as a flush or a passthru read does that has too big a length.
 */
static int nqt_alloc_buffer(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;
	int err = nvmet_req_alloc_sgls(req);

	if (!err && !nvme_is_write(&cmd->sqe) &&
	    !(cmd->queue->info.qid && req->ns && cmd->sqe.common.opcode == nvme_cmd_read))
		sg_zero_buffer(req->sg, req->sg_cnt, cmd->data.length, 0);
	return err;
}

static bool nqt_can_reuse_page(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;

	if (!cmd->queue->info.qid || !req->ns || req->ns->use_p2pmem || req->metadata_len ||
	    cmd->data.length > PAGE_SIZE)
		return false;

	/* siw lends a read's pages to TCP, which keeps them past the completion. */
	if (cmd->sqe.common.opcode == nvme_cmd_read)
		return !nqt_on_iwarp(cmd->queue);
	return cmd->sqe.common.opcode == nvme_cmd_write;
}

/*
 * Small reads and writes reuse the command's page. It starts out zeroed and
 * never leaves the queue, so it holds no other host's data.
 */
static int nqt_get_buffer(struct nqt_cmd *cmd)
{
	if (!nqt_can_reuse_page(cmd))
		return nqt_alloc_buffer(cmd);

	if (unlikely(!cmd->page))
		cmd->page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (unlikely(!cmd->page))
		return -ENOMEM;
	nqt_use_page(cmd, cmd->page, 0);
	return 0;
}

static u16 nqt_check_protected(struct nqt_cmd *cmd, struct ib_sig_attrs *sig)
{
	struct nvmet_req *req = &cmd->req;

	if (!cmd->queue->pi || cmd->data.place != NQT_DATA_AT_HOST)
		return NVME_SC_INVALID_FIELD | NVME_STATUS_DNR;

	/* nvmet counts protection information in, on the wire or not. */
	if (nq_pi_describe(&cmd->sqe, req->ns->blksize_shift, req->ns->pi_type,
			   NQ_PI_BARE_WIRE, sig))
		req->transfer_len += req->metadata_len;

	/* nvmet would check this only after sizing the buffers by it. */
	if (req->transfer_len != nvmet_req_transfer_len(req))
		return NVME_SC_SGL_INVALID_DATA | NVME_STATUS_DNR;
	return NVME_SC_SUCCESS;
}

/*
 * An MR cannot have gaps, and a bounce buffer starts on a page boundary only if it
 * is a page long. So the last of several pages is mapped whole, and sent in part.
 */
static unsigned int nqt_padding(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;

	if (req->sg_cnt < 2 || req->metadata_len)
		return 0;
	return PAGE_ALIGN(cmd->data.length) - cmd->data.length;
}

static struct scatterlist *nqt_last_segment(struct nqt_cmd *cmd)
{
	return &cmd->req.sg[cmd->req.sg_cnt - 1];
}

static int nqt_map(struct nqt_cmd *cmd, struct ib_sig_attrs *sig)
{
	struct nqt_queue *queue = cmd->queue;
	struct nvmet_req *req = &cmd->req;
	u32 port = queue->id->port_num;
	int wrs;

	if (req->metadata_len)
		return rdma_rw_ctx_signature_init(&cmd->rw, queue->qp, port, req->sg, req->sg_cnt,
						  req->metadata_sg, req->metadata_sg_cnt, sig,
						  cmd->data.addr, cmd->data.key, cmd->rw_dir);

	nqt_last_segment(cmd)->length += nqt_padding(cmd);
	wrs = rdma_rw_ctx_init(&cmd->rw, queue->qp, port, req->sg, req->sg_cnt, 0,
			       cmd->data.addr, cmd->data.key, cmd->rw_dir);
	nqt_last_segment(cmd)->length -= nqt_padding(cmd);
	return wrs;
}

/* Hands a mapped buffer for the host to the RDMA device, or else to nvmet. */
static void nqt_sync(struct nqt_cmd *cmd, bool for_device)
{
	struct ib_device *device = cmd->queue->qp->device;
	struct nvmet_req *req = &cmd->req;

	/* Peer-to-peer memory is neither cached nor bounced, and may have a bus address. */
	if (cmd->rw_dir != DMA_TO_DEVICE || is_pci_p2pdma_page(sg_page(req->sg)))
		return;

	nq_dma_sync_outgoing(device, req->sg, req->sg_cnt, for_device);
	if (req->metadata_len)
		nq_dma_sync_outgoing(device, req->metadata_sg, req->metadata_sg_cnt, for_device);
}

static u16 nqt_prepare_transfer(struct nqt_cmd *cmd, struct ib_sig_attrs *sig)
{
	int wrs;

	if (nqt_get_buffer(cmd))
		return NVME_SC_INTERNAL;

	cmd->rw_dir = nvmet_data_dir(&cmd->req);
	wrs = nqt_map(cmd, sig);
	if (unlikely(wrs < 0))
		return NVME_SC_INTERNAL;
	cmd->rw_wrs = wrs;
	nqt_sync(cmd, false);

	/* With its response, it would wait for room for ever. */
	if (unlikely(wrs >= cmd->queue->send_size))
		return NVME_SC_INVALID_FIELD | NVME_STATUS_DNR;
	return NVME_SC_SUCCESS;
}

/* Gives nvmet a buffer, and readies the transfer. Returns an NVMe status. */
u16 nqt_rw_prepare(struct nqt_cmd *cmd)
{
	struct ib_sig_attrs sig;

	cmd->req.transfer_len = cmd->data.length;
	if (cmd->req.metadata_len) {
		u16 status = nqt_check_protected(cmd, &sig);

		if (status)
			return status;
	}

	if (cmd->data.place == NQT_DATA_AT_HOST)
		return nqt_prepare_transfer(cmd, &sig);
	if (cmd->data.place == NQT_DATA_IN_CAPSULE)
		nqt_use_page(cmd, cmd->capsule->data + (cmd->data.addr >> PAGE_SHIFT),
			     offset_in_page(cmd->data.addr));
	return NVME_SC_SUCCESS;
}

/* These work requests are not signalled, so they complete only to report an error. */
static void nqt_transfer_failed(struct ib_cq *cq, struct ib_wc *wc)
{
	nqt_wc_failed(wc, "a transfer");
}

/*
 * Gives the buffer to the device. Returns the first of the transfer's work requests,
 * which lead on to the command's own, and sets @last. Once for each transfer.
 */
struct ib_send_wr *nqt_rw_chain(struct nqt_cmd *cmd, struct ib_send_wr **last)
{
	static struct ib_cqe failed = { .done = nqt_transfer_failed };
	struct nqt_queue *queue = cmd->queue;
	struct ib_send_wr *own = &cmd->own.wr, *first, *wr;

	nqt_sync(cmd, true);
	first = rdma_rw_ctx_wrs(&cmd->rw, queue->qp, queue->id->port_num, NULL, own);
	for (wr = first; wr->next != own; wr = wr->next)
		wr->wr_cqe = &failed;
	wr->wr_cqe = &failed;
	wr->sg_list[wr->num_sge - 1].length -= nqt_padding(cmd);
	*last = wr;
	return first;
}

static void nqt_unmap(struct nqt_cmd *cmd)
{
	struct nqt_queue *queue = cmd->queue;
	struct nvmet_req *req = &cmd->req;
	u32 port = queue->id->port_num;

	if (req->metadata_len) {
		rdma_rw_ctx_destroy_signature(&cmd->rw, queue->qp, port, req->sg, req->sg_cnt,
					      req->metadata_sg, req->metadata_sg_cnt,
					      cmd->rw_dir);
	} else {
		nqt_last_segment(cmd)->length += nqt_padding(cmd);
		rdma_rw_ctx_destroy(&cmd->rw, queue->qp, port, req->sg, req->sg_cnt,
				    cmd->rw_dir);
		nqt_last_segment(cmd)->length -= nqt_padding(cmd);
	}
	cmd->rw_wrs = 0;
}

/* Takes the buffer back from the device. Returns the protection check's status. */
u16 nqt_rw_finish(struct nqt_cmd *cmd)
{
	u16 status = cmd->req.metadata_len ? nq_pi_status(cmd->rw.reg->mr) : NVME_SC_SUCCESS;

	nqt_unmap(cmd);
	return status;
}

void nqt_rw_release(struct nqt_cmd *cmd)
{
	if (cmd->rw_wrs)
		nqt_unmap(cmd);
	if (cmd->req.sg && cmd->req.sg != &cmd->sg)
		nvmet_req_free_sgls(&cmd->req);
	cmd->req.sg = NULL;
}
