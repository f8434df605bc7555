// SPDX-License-Identifier: GPL-2.0
/*
 * The RDMA READ or WRITE of a command's data.
 *
 * Setting up a transfer can sleep, and nvmet completes commands in any context. So the
 * buffer is mapped for DMA before the command executes. Data from the host is unmapped
 * before nvmet reads it, and data for the host is synced after nvmet has written it.
 */
#include "target.h"
#include "../../common/pi.h"

static u16 nqt_check_pi(struct nqt_cmd *cmd, struct ib_sig_attrs *sig)
{
	struct nvmet_req *req = &cmd->req;

	if (!cmd->queue->pi || cmd->data.place != NQT_DATA_AT_HOST)
		return NVME_SC_INVALID_FIELD | NVME_STATUS_DNR;

	/* nvmet's transfer_len includes protection information, even if the wire has none. */
	if (nq_pi_set_sig_attrs(&cmd->sqe, req->ns->blksize_shift, req->ns->pi_type,
				NQ_PI_ABSENT_ON_WIRE, sig))
		req->transfer_len += req->metadata_len;

	/* nvmet would check this only after sizing the buffers by it. */
	if (req->transfer_len != nvmet_req_transfer_len(req))
		return NVME_SC_SGL_INVALID_DATA | NVME_STATUS_DNR;
	return NVME_SC_SUCCESS;
}

/*
 * Returns the padding of the last page. An MR cannot have gaps, and a bounce buffer is
 * page-aligned only if it is a whole page long. So the last of several pages is mapped
 * whole, but only its data is transferred.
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

/* Syncs a buffer of data for the host, either for the RDMA device or for nvmet. */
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

	if (nqt_buffer_get(cmd))
		return NVME_SC_INTERNAL;

	cmd->rw_dir = nvmet_data_dir(&cmd->req);
	wrs = nqt_map(cmd, sig);
	if (unlikely(wrs < 0))
		return NVME_SC_INTERNAL;
	cmd->rw_wrs = wrs;
	nqt_sync(cmd, false);

	/* The transfer and its response would never fit in the send queue together. */
	if (unlikely(wrs >= cmd->queue->send_wrs_max))
		return NVME_SC_INVALID_FIELD | NVME_STATUS_DNR;
	return NVME_SC_SUCCESS;
}

/* Gives nvmet a buffer, and sets up the transfer. Returns an NVMe status. */
u16 nqt_rw_prepare(struct nqt_cmd *cmd)
{
	struct ib_sig_attrs sig;

	cmd->req.transfer_len = cmd->data.length;
	if (cmd->req.metadata_len) {
		u16 status = nqt_check_pi(cmd, &sig);

		if (status)
			return status;
	}

	if (cmd->data.place == NQT_DATA_AT_HOST)
		return nqt_prepare_transfer(cmd, &sig);
	if (cmd->data.place == NQT_DATA_IN_CAPSULE)
		nqt_buffer_use_capsule(cmd);
	return NVME_SC_SUCCESS;
}

/* These work requests are not signalled, so they complete only to report an error. */
static void nqt_transfer_failed(struct ib_cq *cq, struct ib_wc *wc)
{
	nqt_wc_failed(wc, "a transfer");
}

/*
 * Syncs the buffer for the device, and chains the transfer's work requests in front of
 * cmd->send. Returns the first of them, and sets @last. Call it once for each transfer.
 */
struct ib_send_wr *nqt_rw_chain(struct nqt_cmd *cmd, struct ib_send_wr **last)
{
	static struct ib_cqe failed = { .done = nqt_transfer_failed };
	struct nqt_queue *queue = cmd->queue;
	struct ib_send_wr *send = &cmd->send.wr, *first, *wr;

	nqt_sync(cmd, true);
	first = rdma_rw_ctx_wrs(&cmd->rw, queue->qp, queue->id->port_num, NULL, send);
	for (wr = first; wr->next != send; wr = wr->next)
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

/* Unmaps the buffer after a transfer. Returns the status of the protection check. */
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
	nqt_buffer_put(cmd);
}
