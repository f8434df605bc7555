/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What one queue asks of an RDMA device, on each side.
 *
 * The modules allocate by these functions and the tool plans by them, so this
 * header is plain C that is also C++, and includes nothing.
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
	unsigned int pi_mrs;		/* of those, for protection information */
	unsigned int receives;		/* buffers; 0 with an SRQ */
	unsigned int rw_contexts;	/* for rdma_rw; target only */
	unsigned long buffer_bytes;	/* pinned for capsules */
};

static inline unsigned int nq_min(unsigned int a, unsigned int b)
{
	return a < b ? a : b;
}

/* How many pieces of @d it takes to hold @n. */
static inline unsigned int nq_div_round_up(unsigned int n, unsigned int d)
{
	return d ? (n + d - 1) / d : n;
}

/* The power of two of pages that holds a capsule's data. */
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
	/* Up to a batch less one has been consumed and not posted again. */
	unsigned int batches = nq_div_round_up(depth, NQ_HOST_RECV_BATCH) + 1;

	size->receives = batches * NQ_HOST_RECV_BATCH;
	/* Register, send, invalidate. Draining takes one more each way. */
	size->send_wrs = 3 * depth + 1;
	size->recv_wrs = size->receives + 1;
	size->send_sges = nq_min(1 + NQ_HOST_INLINE_SGES, caps->max_send_sge);
	size->recv_sges = 1;
	/* A QP that fails completes its unsignalled work too. */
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
	 * Every command can have the MRs for the largest transfer. Work
	 * requests are another matter: commands wait their turn for those, so
	 * the send queue holds two each and at least one largest transfer.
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
