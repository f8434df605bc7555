/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Computes the RDMA resources that one queue needs, on the host and on the target.
 *
 * The modules allocate with these functions and the tool's "plan" predicts with them,
 * so this header must compile as both C and C++, and includes nothing. For the same
 * reason it cannot call rdma_rw_mr_factor(), which needs a struct ib_device.
 */
#ifndef NVMEQOS_SIZING_H
#define NVMEQOS_SIZING_H

enum {
	NQ_SQE_BYTES		= 64,
	NQ_CQE_BYTES		= 16,
	NQ_ADMIN_DEPTH		= 32,
	NQ_MAX_DEPTH		= 256,
	NQ_MAX_PAGES		= 256,	/* in one transfer */
	NQ_MAX_INLINE_BYTES	= 16384,
	NQ_HOST_INLINE_SGES	= 4,
	NQ_HOST_RECV_BATCH	= 16,	/* receives posted with one doorbell */
	NQ_TARGET_RECV_BATCH	= 8,
};

struct nq_device_caps {
	unsigned int max_qp_wr;
	unsigned int max_send_sge;
	unsigned int max_read_sge;
	unsigned int max_mr_pages;	/* of a fast-registration MR */
	unsigned int page_size;		/* the machine's */
	bool reads_need_mrs;		/* iWARP */
	bool reads_prefer_mrs;		/* as on mlx5, or with ib_core.force_mr */
};

struct nq_queue_size {
	unsigned int send_wrs;
	unsigned int recv_wrs;
	unsigned int send_sges;
	unsigned int recv_sges;
	unsigned int cqes;
	unsigned int mrs;
	unsigned int pi_mrs;		/* how many of @mrs are integrity MRs */
	unsigned int receives;		/* buffers; 0 with an SRQ */
	unsigned int rw_contexts;	/* for rdma_rw; target only */
	unsigned long buffer_bytes;	/* pinned for capsules */
};

static inline unsigned int nq_min(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

/* Like DIV_ROUND_UP(), but a divisor of 0 counts as 1. */
static inline unsigned int nq_div_round_up(unsigned int n, unsigned int d)
{
	return d ? (n + d - 1) / d : n;
}

/* Returns the size of a buffer for in-capsule data, which is a power of two of pages. */
static inline unsigned int nq_inline_buffer_bytes(unsigned int inline_bytes,
						  unsigned int page_size)
{
	unsigned int bytes = inline_bytes ? page_size : 0;

	while (bytes < inline_bytes)
		bytes *= 2;
	return bytes;
}

/*
 * @depth: the queue's size, of which the host uses all but one entry.
 * @pi: the device offloads T10 protection information on this queue.
 */
static inline void nq_size_host_queue(const struct nq_device_caps *caps,
				      unsigned int depth, bool pi,
				      struct nq_queue_size *size)
{
	/*
	 * One batch is added, because all but one receive of a batch can be waiting to
	 * be reposted.
	 */
	unsigned int batches = nq_div_round_up(depth, NQ_HOST_RECV_BATCH) + 1;

	size->receives = batches * NQ_HOST_RECV_BATCH;
	/* A command needs a REG_MR, a SEND and a LOCAL_INV. Draining needs one WR in each queue. */
	size->send_wrs = 3 * depth + 1;
	size->recv_wrs = size->receives + 1;
	size->send_sges = nq_min(1 + NQ_HOST_INLINE_SGES, caps->max_send_sge);
	size->recv_sges = 1;
	/* A QP in the error state generates completions for unsignalled work requests too. */
	size->cqes = size->send_wrs + size->recv_wrs;
	size->pi_mrs = pi ? depth - 1 : 0;
	size->mrs = depth - 1 + size->pi_mrs;
	size->rw_contexts = 0;
	size->buffer_bytes = depth * NQ_SQE_BYTES + size->receives * NQ_CQE_BYTES;
}

/*
 * @inline_bytes: the port's param_inline_data_size; 0 for an admin queue.
 * @srq: receives come from a shared receive queue, which is counted apart.
 */
static inline void nq_size_target_queue(const struct nq_device_caps *caps,
					unsigned int depth,
					unsigned int inline_bytes, bool pi,
					bool srq, struct nq_queue_size *size)
{
	unsigned int mr_pages = nq_min(caps->max_mr_pages, NQ_MAX_PAGES);
	unsigned int sges = nq_min(caps->max_send_sge, caps->max_read_sge);
	bool mrs = caps->reads_need_mrs || caps->reads_prefer_mrs || pi;
	unsigned int capsule = NQ_SQE_BYTES +
		nq_inline_buffer_bytes(inline_bytes, caps->page_size);

	/*
	 * There are enough MRs for every command to make the largest transfer. Commands
	 * can wait for send queue entries, however, so the send queue only has room for
	 * two work requests for each command, and for at least one transfer of the
	 * largest size.
	 */
	size->rw_contexts = depth * (mrs ? nq_div_round_up(NQ_MAX_PAGES, mr_pages) : 2);
	if (size->rw_contexts * (mrs ? 3 : 1) < nq_div_round_up(NQ_MAX_PAGES, sges))
		size->rw_contexts = nq_div_round_up(NQ_MAX_PAGES, sges);

	size->send_wrs = nq_min(depth + 1 + size->rw_contexts * (mrs ? 3 : 1),
				caps->max_qp_wr);
	size->receives = srq ? 0 : depth + NQ_TARGET_RECV_BATCH;
	size->recv_wrs = srq ? 0 : size->receives + 1;
	size->send_sges = caps->max_send_sge;
	size->recv_sges = inline_bytes ? 2 : 1;
	size->cqes = size->send_wrs + depth + NQ_TARGET_RECV_BATCH + 1;
	size->pi_mrs = pi ? size->rw_contexts : 0;
	size->mrs = mrs ? size->rw_contexts + size->pi_mrs : 0;
	size->buffer_bytes = size->receives * capsule + depth * NQ_CQE_BYTES;
}

#endif /* NVMEQOS_SIZING_H */
