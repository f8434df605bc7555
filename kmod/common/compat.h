/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the supported kernels, 6.1 and 6.12. The rest of
 * the code is written for the newest one.
 *
 * The NVMe core's private headers come in through here too: the host's where
 * NQ_HOST is defined, and the target's where NQ_TARGET is.
 */
#ifndef NVMEQOS_COMPAT_H
#define NVMEQOS_COMPAT_H

#include <linux/version.h>

#define NQ_OLD_KERNEL (LINUX_VERSION_MAJOR * 100 + LINUX_VERSION_PATCHLEVEL < 612)

#include <linux/blk-integrity.h>
#include <linux/nvme.h>
#include <linux/nvme-rdma.h>

#if NQ_OLD_KERNEL
#include <asm/unaligned.h>

#define NVME_RDMA_IP_PORT			4420
#define NVME_RDMA_MAX_METADATA_QUEUE_SIZE	NVME_RDMA_MAX_QUEUE_SIZE

/* The field is on the wire, but the struct still calls it reserved. */
static inline void nq_cm_req_set_cntlid(struct nvme_rdma_cm_req *req, u16 id)
{
	put_unaligned_le16(id, req->rsvd);
}
#else
#include <linux/unaligned.h>

static inline void nq_cm_req_set_cntlid(struct nvme_rdma_cm_req *req, u16 id)
{
	req->cntlid = cpu_to_le16(id);
}
#endif

#ifdef NQ_HOST
#include "host/nvme.h"
#include "host/fabrics.h"

#if NQ_OLD_KERNEL
#define nvme_quiesce_io_queues			nvme_stop_queues
#define nvme_unquiesce_io_queues		nvme_start_queues
#define nvme_start_request			blk_mq_start_request

/* These have gained an argument since. */
#define nvme_init_ctrl_finish(ctrl, ...)	nvme_init_ctrl_finish(ctrl)
#define nvmf_should_reconnect(ctrl, ...)	nvmf_should_reconnect(ctrl)

/* nvme_init_ctrl() has already added the device. */
static inline int nvme_add_ctrl(struct nvme_ctrl *ctrl)
{
	return 0;
}

static inline int nq_disable_ctrl(struct nvme_ctrl *ctrl, bool shutdown)
{
	return shutdown ? nvme_shutdown_ctrl(ctrl) : nvme_disable_ctrl(ctrl);
}

/* Where a namespace's block and protection format is kept. */
static inline struct nvme_ns *nq_ns_format(struct nvme_ns *ns)
{
	return ns;
}

static inline int nq_rq_integrity_segments(struct request *rq)
{
	return blk_rq_count_integrity_sg(rq->q, rq->bio);
}

static inline int nq_rq_map_integrity(struct request *rq,
				      struct scatterlist *sg)
{
	return blk_rq_map_integrity_sg(rq->q, rq->bio, sg);
}
#else
#define nq_disable_ctrl		nvme_disable_ctrl
#define nq_rq_map_integrity	blk_rq_map_integrity_sg

static inline struct nvme_ns_head *nq_ns_format(struct nvme_ns *ns)
{
	return ns->head;
}

static inline int nq_rq_integrity_segments(struct request *rq)
{
	return rq->nr_integrity_segments;
}
#endif
#endif /* NQ_HOST */

#ifdef NQ_TARGET
#include "target/nvmet.h"

#if NQ_OLD_KERNEL
/* Ports have no param_max_queue_size, and nvmet no use for a host's address. */
static inline int *nq_port_max_queue_size(struct nvmet_port *port)
{
	return NULL;
}

#define NQ_HOST_TRADDR_OP(...)
#else
static inline int *nq_port_max_queue_size(struct nvmet_port *port)
{
	return &port->max_queue_size;
}

#define NQ_HOST_TRADDR_OP(fn)	.host_traddr = (fn),
#endif
#endif /* NQ_TARGET */

#endif /* NVMEQOS_COMPAT_H */
