/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The NVMe core's private interface, and every difference between kernels. The
 * rest of the code is written for the newest kernel.
 *
 * Vendors backport interfaces, so no version number is looked at. Before a
 * build, scripts/interface/generate tries the expression of each NQ_PROBE() line
 * below, and sets NQ_HAS_<name> to 1 if it compiles and to 0 if not. A probe
 * names only what BTF records or the kernel exports, so that
 * tests/build/images.sh can try it on kernels that have no headers.
 */
#ifndef NVMEQOS_COMPAT_H
#define NVMEQOS_COMPAT_H

#include "nvme_public.h"

/* These two are generated. */
#include <nvmeqos/nvme.h>
#include <nvmeqos/probes.h>

#define NQ_PROBE(...)

/* Expands to a member's initializer and a comma if @probe succeeded, or else to nothing. */
#define NQ_IF(probe, ...)	__PASTE(NQ_IF_, NQ_HAS_##probe)(__VA_ARGS__)
#define NQ_IF_0(...)
#define NQ_IF_1(...)		__VA_ARGS__,

/* The core kernel. */

NQ_PROBE(LINUX_UNALIGNED, __has_include("linux/unaligned.h"))
#if NQ_HAS_LINUX_UNALIGNED
#include <linux/unaligned.h>
#else
#include <asm/unaligned.h>
#endif

/*
 * With PREEMPT_RT, one run of the irq_poll softirq can preempt another on the same CPU.
 * Both then poll the same CQ, and corrupt irq_poll's list.
 */
#define NQ_CQ_POLL_CONTEXT (IS_ENABLED(CONFIG_PREEMPT_RT) ? IB_POLL_WORKQUEUE : IB_POLL_SOFTIRQ)

NQ_PROBE(HRTIMER_SETUP, &hrtimer_setup)
#if !NQ_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Before this flag existed, workqueues were per CPU by default. */
NQ_PROBE(WQ_PERCPU, WQ_PERCPU)
#if !NQ_HAS_WQ_PERCPU
#define WQ_PERCPU 0
#endif

NQ_PROBE(SYSTEM_DFL_WQ, &system_dfl_wq)
#if !NQ_HAS_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

NQ_PROBE(ADDR_IS_ANY_STORAGE, inet_addr_is_any((struct __kernel_sockaddr_storage *)0))
#if !NQ_HAS_ADDR_IS_ANY_STORAGE
#define inet_addr_is_any(addr) inet_addr_is_any((struct sockaddr *)(addr))
#endif

/* The block layer. */

NQ_PROBE(MAP_SG_WITHOUT_QUEUE, __blk_rq_map_sg(0, 0, 0))
#if !NQ_HAS_MAP_SG_WITHOUT_QUEUE
static inline int nq_blk_rq_map_sg(struct request *rq, struct scatterlist *sg)
{
	return blk_rq_map_sg(rq->q, rq, sg);
}

#define blk_rq_map_sg nq_blk_rq_map_sg
#endif

/* The commit that changed this function also made rq->nr_integrity_segments reliable. */
NQ_PROBE(MAP_INTEGRITY_OF_REQUEST, blk_rq_map_integrity_sg(0, 0))
static inline int nq_rq_integrity_segments(struct request *rq)
{
#if NQ_HAS_MAP_INTEGRITY_OF_REQUEST
	return rq->nr_integrity_segments;
#else
	return blk_rq_count_integrity_sg(rq->q, rq->bio);
#endif
}

#if !NQ_HAS_MAP_INTEGRITY_OF_REQUEST
static inline int nq_blk_rq_map_integrity_sg(struct request *rq, struct scatterlist *sg)
{
	return blk_rq_map_integrity_sg(rq->q, rq->bio, sg);
}

#define blk_rq_map_integrity_sg nq_blk_rq_map_integrity_sg
#endif

/* The last argument of blk_mq_ops.init_request. */
NQ_PROBE(SIGNED_NODE, ((struct blk_mq_ops *)0)->init_request =
	 (int (*)(struct blk_mq_tag_set *, struct request *, unsigned int, int))0)
#if NQ_HAS_SIGNED_NODE
#define nq_node_t int
#else
#define nq_node_t u32
#endif

/* The specifications' constants and wire formats. */

#ifndef NVME_RDMA_IP_PORT
#define NVME_RDMA_IP_PORT 4420
#endif

#ifndef NVME_RDMA_MAX_METADATA_QUEUE_SIZE
#define NVME_RDMA_MAX_METADATA_QUEUE_SIZE NVME_RDMA_MAX_QUEUE_SIZE
#endif

NQ_PROBE(STATUS_DNR, NVME_STATUS_DNR)
#if !NQ_HAS_STATUS_DNR
#define NVME_STATUS_DNR NVME_SC_DNR
#endif

/* CNTLID follows HSQSIZE on the wire, even in kernels whose struct calls it reserved. */
static inline void nq_cm_req_set_cntlid(struct nvme_rdma_cm_req *req, u16 id)
{
	put_unaligned_le16(id, (u8 *)req + offsetofend(struct nvme_rdma_cm_req, hsqsize));
}

/* The host. */

NQ_PROBE(VIRT_BOUNDARY_OP, offsetof(struct nvme_ctrl_ops, get_virt_boundary))

/* Without the operation, the core resets a subsystem by itself. */
NQ_PROBE(SUBSYSTEM_RESET_OP, offsetof(struct nvme_ctrl_ops, subsystem_reset))
#if !NQ_HAS_SUBSYSTEM_RESET_OP
#define nvmf_subsystem_reset(...) (-ENOTTY)
#endif

/* A controller's diag/ directory, and the count of reconnects that it shows. */
NQ_PROBE(DIAG, offsetof(struct nvme_ctrl, acc_reconnects))
static inline void nq_count_reconnects(struct nvme_ctrl *ctrl, int attempts)
{
#if NQ_HAS_DIAG
	atomic_long_add(attempts, &ctrl->acc_reconnects);
#endif
}

NQ_PROBE(QUIESCE_IO_QUEUES, &nvme_quiesce_io_queues)
#if !NQ_HAS_QUIESCE_IO_QUEUES
#define nvme_quiesce_io_queues		nvme_stop_queues
#define nvme_unquiesce_io_queues	nvme_start_queues
#endif

/* nvme_init_ctrl() used to add the device. */
NQ_PROBE(ADD_CTRL, &nvme_add_ctrl)
#if !NQ_HAS_ADD_CTRL
static inline int nvme_add_ctrl(struct nvme_ctrl *ctrl)
{
	return 0;
}
#endif

NQ_PROBE(DISABLE_WITH_SHUTDOWN, nvme_disable_ctrl(0, 0))
#if !NQ_HAS_DISABLE_WITH_SHUTDOWN
static inline int nq_disable_ctrl(struct nvme_ctrl *ctrl, bool shutdown)
{
	return shutdown ? nvme_shutdown_ctrl(ctrl) : nvme_disable_ctrl(ctrl);
}

#define nvme_disable_ctrl nq_disable_ctrl
#endif

NQ_PROBE(FINISH_AFTER_SUSPEND, nvme_init_ctrl_finish(0, 0))
#if !NQ_HAS_FINISH_AFTER_SUSPEND
#define nvme_init_ctrl_finish(ctrl, ...) nvme_init_ctrl_finish(ctrl)
#endif

NQ_PROBE(RECONNECT_BY_STATUS, nvmf_should_reconnect(0, 0))
#if !NQ_HAS_RECONNECT_BY_STATUS
#define nvmf_should_reconnect(ctrl, ...) nvmf_should_reconnect(ctrl)
#endif

NQ_PROBE(CHECK_READY_BY_STATE, __nvme_check_ready(0, 0, 0, 0))
#if !NQ_HAS_CHECK_READY_BY_STATE
#define __nvme_check_ready(ctrl, rq, live, ...) __nvme_check_ready(ctrl, rq, live)
#endif

NQ_PROBE(FREEZE_WITH_OWN_TIMEOUT, nvme_wait_freeze_timeout(0))
#if !NQ_HAS_FREEZE_WITH_OWN_TIMEOUT
#define nvme_wait_freeze_timeout(ctrl) nvme_wait_freeze_timeout(ctrl, NVME_IO_TIMEOUT)
#endif

NQ_PROBE(MPATH_START_REQUEST, &nvme_mpath_start_request)
#if !NQ_HAS_MPATH_START_REQUEST
#define nvme_start_request blk_mq_start_request
#endif

#ifndef CONFIG_FAULT_INJECTION_DEBUG_FS
#define nvme_should_fail(...) do { } while (0)
#endif

/* Where a namespace's block and protection format is kept. */
NQ_PROBE(FORMAT_IN_HEAD, offsetof(struct nvme_ns_head, lba_shift))
#if NQ_HAS_FORMAT_IN_HEAD
#define nvme_ns_format nvme_ns_head
#define nq_ns_format(ns) ((ns)->head)
#else
#define nvme_ns_format nvme_ns
#define nq_ns_format(ns) (ns)
#endif

/* The target. */

NQ_PROBE(HOST_TRADDR_OP, offsetof(struct nvmet_fabrics_ops, host_traddr))

/* Returns NULL on kernels whose ports have no param_max_queue_size. */
NQ_PROBE(PORT_MAX_QUEUE_SIZE, offsetof(struct nvmet_port, max_queue_size))
static inline int *nq_port_max_queue_size(struct nvmet_port *port)
{
#if NQ_HAS_PORT_MAX_QUEUE_SIZE
	return &port->max_queue_size;
#else
	return NULL;
#endif
}

/* Some kernels keep a subsystem's passthru state in a struct of its own. */
NQ_PROBE(PASSTHRU_CTRL, offsetof(struct nvmet_subsys, passthru_ctrl))
static inline bool nq_has_passthru_ctrl(struct nvmet_subsys *subsys)
{
#if NQ_HAS_PASSTHRU_CTRL
	return subsys->passthru_ctrl;
#elif defined(CONFIG_NVME_TARGET_PASSTHRU)
	return subsys->passthru && subsys->passthru->ctrl;
#else
	return false;
#endif
}

/* Returns true if a Preempt and Abort is waiting for @req to complete. */
NQ_PROBE(RESERVATIONS, offsetof(struct nvmet_req, pc_ref))
static inline bool nq_req_is_preempted(struct nvmet_req *req)
{
#if NQ_HAS_RESERVATIONS
	return req->pc_ref && percpu_ref_is_dying(&req->pc_ref->ref);
#else
	return false;
#endif
}

NQ_PROBE(CQ_REFERENCES, &nvmet_cq_put)
#if !NQ_HAS_CQ_REFERENCES
static inline void nvmet_cq_init(struct nvmet_cq *cq) { }
static inline void nvmet_cq_put(struct nvmet_cq *cq) { }
#endif

NQ_PROBE(SQ_WITH_CQ, nvmet_sq_init(0, 0))
#if !NQ_HAS_SQ_WITH_CQ
#define nvmet_sq_init(sq, ...) nvmet_sq_init(sq)
#endif

/* Wraps nvmet_req_init(), which takes the CQ as an argument on older kernels. */
NQ_PROBE(REQ_WITHOUT_CQ, nvmet_req_init(0, 0, 0))
static inline bool nq_req_init(struct nvmet_req *req, struct nvmet_cq *cq, struct nvmet_sq *sq,
			       const struct nvmet_fabrics_ops *ops)
{
#if NQ_HAS_REQ_WITHOUT_CQ
	return nvmet_req_init(req, sq, ops);
#else
	return nvmet_req_init(req, cq, sq, ops);
#endif
}

#if NQ_NVME_FROM_BTF
#include "nvme_inline.h"
#endif

#endif /* NVMEQOS_COMPAT_H */
