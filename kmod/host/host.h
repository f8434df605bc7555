/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The host transport's objects.
 *
 * A controller exists from connect to disconnect. Each of its queues has a struct
 * nqh_conn for the lifetime of one RDMA connection. That owns all the resources on the
 * RDMA device, so a reconnect may use another device. A connection has one slot for
 * each blk-mq tag.
 */
#ifndef NVMEQOS_HOST_H
#define NVMEQOS_HOST_H

#include <linux/blk-mq.h>
#include <rdma/rdma_cm.h>

#include "../common/compat.h"
#include "../common/device.h"
#include "../common/netlink.h"
#include "marks.h"
#include "slot.h"

/* blk-mq's private data of a request. */
struct nqh_request {
	struct nvme_request nvme;	/* must be first, for the NVMe core */
	struct nvme_command cmd;
	struct sg_table data;
	struct sg_table meta;
	bool copied;			/* @data is a copy of the request's pages */
	struct scatterlist data_sg[NVME_INLINE_SG_CNT];
	struct scatterlist meta_sg[NVME_INLINE_METADATA_SG_CNT];
};

/*
 * The state of one outstanding command. The submitter owns the slot until it sets
 * @progress.awaited. Then the connection's completion handlers own it and, after the
 * connection is drained, the thread that stopped it.
 */
struct nqh_slot {
	struct nqh_progress progress;
	struct request *rq;		/* NULL when free, and for the AER */
	bool idle_class;		/* @rq is counted in the connection's @idle_requests */
	struct nvme_completion response;
	struct nqh_slot *prev;		/* the previous slot in the same batch */
	struct ib_mr *mr;
	struct ib_mr *pi_mr;
	struct ib_cqe sent;
	struct ib_cqe invalidated;
	struct ib_reg_wr reg;		/* .mr is NULL if nothing is registered */
	struct ib_send_wr send;
	struct ib_sge sge[1 + NQ_HOST_INLINE_SGES];
};

struct nqh_receive {
	struct ib_cqe done;
	struct ib_recv_wr wr;
	struct ib_sge sge;
};

/*
 * NQH_CONN_OPEN accepts only fabrics commands, and NQH_CONN_READY accepts all. The
 * admin connection is ready only while the controller is enabled. NQH_CONN_STOPPED
 * accepts nothing, and is final. The state changes under the controller's conns_lock.
 */
enum nqh_conn_state {
	NQH_CONN_OPEN,
	NQH_CONN_READY,
	NQH_CONN_STOPPED,
};

struct nqh_conn {
	struct nqh_ctrl *ctrl;
	enum nqh_conn_state state;
	struct ib_device *device;
	struct ib_pd *pd;		/* not shared, so no other target can use its keys */
	struct ib_cq *cq;
	struct ib_qp *qp;
	struct nqh_slot *slots;
	unsigned int nr_slots;
	unsigned int inline_bytes;
	bool pi;
	bool siw;
	unsigned long aer_busy;		/* bit 0: the AER's slot is taken */

	/*
	 * Set if a reconnect granted a smaller queue than the tag set has tags.
	 * @sq_credits then counts the free entries of the submission queue.
	 */
	bool sq_limited;
	atomic_t sq_credits;

	atomic_t idle_requests;		/* requests of IOPRIO_CLASS_IDLE in flight */

	spinlock_t send_lock;		/* protects @batch and its work requests */
	struct nqh_slot *batch;		/* newest command not yet posted */
	spinlock_t poll_lock;		/* serialises the pollers of a poll queue */

	struct nq_dma_area commands;
	struct nq_dma_area responses;
	struct nqh_receive *receives;

	struct rdma_cm_id *id;
	int cm_result;			/* the result of the current CM step */
	bool drained;
	struct list_head removed;
	struct nq_device_ref dev_ref;
	struct nq_queue_size size;
	struct nq_queue_info info;
};

/* The driver data of a hardware context. Submitters dereference @conn under RCU. */
struct nqh_queue {
	struct nqh_ctrl *ctrl;
	struct nqh_conn __rcu *conn;
	struct work_struct connect_work;
};

enum nqh_ctrl_flag {
	NQH_FAILED,		/* a connection has failed since the last teardown */
	NQH_DEVICE_GONE,	/* do not reconnect */
	NQH_OWNS_OPTIONS,
	NQH_P2P_DMA,		/* the latest admin connection's device supports P2P DMA */
};

/*
 * The core's controller state decides who may add and remove connections. It is the
 * thread that is connecting (the creator, reset_work or retry_work, through each
 * queue's connect_work), or the deleter after those have finished. Any thread may stop
 * connections.
 *
 * Lock order: tos_change_lock, the core's scan_lock, then frozen_lock or conns_lock.
 */
struct nqh_ctrl {
	struct nvme_ctrl nvme;
	unsigned long flags;
	struct list_head entry;
	struct sockaddr_storage target_addr;
	struct sockaddr_storage host_addr;

	struct mutex conns_lock;	/* held to add, stop or remove connections */
	struct nqh_queue *queues;
	unsigned int max_queues;
	u32 io_queues[HCTX_MAX_TYPES];	/* queue count of each type */
	u32 *new_io_queues;		/* set during blk_mq_update_nr_hw_queues() */
	bool new_map_used;
	struct blk_mq_tag_set admin_tags;
	struct blk_mq_tag_set io_tags;

	atomic_t connecting;		/* queues whose connect_work is not done */
	int connect_error;		/* the first error of a connect_work */

	struct completion created;
	struct work_struct abort_work;
	struct delayed_work retry_work;
	struct work_struct free_work;

	int requested_tos;		/* from tos= or sysfs */
	struct nqh_marks marks;		/* resolved from the rules at each connect */
	struct mutex tos_change_lock;	/* held throughout a tos change */
	struct mutex frozen_lock;	/* protects @frozen */
	bool frozen;			/* a tos change holds scan_lock and has frozen I/O */
	struct nqh_tos_change *tos_change;	/* for the next reset to carry out */

	atomic_long_t idle_tag_shortages;	/* see nqh_count_idle() */
};

struct nqh_tos_change {
	int tos;
	int result;
	struct completion done;
};

static inline struct nqh_ctrl *to_nqh_ctrl(struct nvme_ctrl *nvme)
{
	return container_of(nvme, struct nqh_ctrl, nvme);
}

/* The caller must hold conns_lock, or be the thread that may add and remove connections. */
static inline struct nqh_conn *nqh_ctrl_conn(struct nqh_ctrl *ctrl,
					     unsigned int qid)
{
	return rcu_dereference_protected(ctrl->queues[qid].conn, true);
}

/* ctrl.c */
void nqh_ctrl_init(struct nqh_ctrl *ctrl);
int nqh_ctrl_start(struct nqh_ctrl *ctrl);
int nqh_ctrl_reset_subsystem(struct nvme_ctrl *nvme);
void nqh_ctrl_stop_work(struct nvme_ctrl *nvme);
void nqh_ctrl_delete(struct nvme_ctrl *nvme);

/* assoc.c */
extern struct workqueue_struct *nqh_connect_wq;
void nqh_io_queue_connect_work(struct work_struct *work);
int nqh_assoc_up(struct nqh_ctrl *ctrl);
void nqh_assoc_down(struct nqh_ctrl *ctrl);

/* stop.c */
void nqh_assoc_stop(struct nqh_ctrl *ctrl, unsigned int first_qid);
bool nqh_cancel_dropped(struct request *rq, void *nvme);

/* fail.c */
void nqh_ctrl_fail(struct nqh_ctrl *ctrl);
__printf(2, 3) void nqh_conn_fail(struct nqh_conn *conn, const char *fmt, ...);

/* queue_count.c */
bool nqh_queue_has_online_cpu(const struct nqh_ctrl *ctrl, unsigned int qid);
void nqh_map_queues(struct blk_mq_tag_set *set);
int nqh_change_io_queues(struct nqh_ctrl *ctrl, u32 *io_queues);

/* conn.c */
struct nqh_conn *nqh_conn_open(struct nqh_ctrl *ctrl, u16 qid,
			       enum nvmeqos_queue_kind kind);
unsigned int nqh_max_mr_pages(struct ib_device *device);
void nqh_conn_drain(struct nqh_conn *conn);
void nqh_conn_free(struct nqh_conn *conn);

/* cm.c */
int nqh_cm_resolve(struct nqh_conn *conn);
int nqh_cm_connect(struct nqh_conn *conn);

/* blk.c */
extern const struct blk_mq_ops nqh_admin_mq_ops;
extern const struct blk_mq_ops nqh_io_mq_ops;
void nqh_submit_async_event(struct nvme_ctrl *nvme);

/* io.c */
int nqh_io_init(struct nqh_conn *conn);
int nqh_io_post_recvs(struct nqh_conn *conn);
int nqh_io_add_cmd(struct nqh_conn *conn, unsigned int tag,
		   const struct nvme_command *cmd, struct request *rq);
void nqh_io_post(struct nqh_conn *conn);
void nqh_io_cancel(struct nqh_conn *conn);

/* map.c */
extern bool nqh_register_always;
int nqh_map(struct nqh_conn *conn, struct nqh_slot *slot, struct request *rq,
	    struct nvme_command *cmd);
void nqh_sync_metadata(struct nqh_conn *conn, struct request *rq);
void nqh_unmap(struct nqh_conn *conn, struct request *rq);

/* copy.c */
int nqh_copy_make(struct sg_table *table, struct request *rq);
void nqh_copy_back(struct sg_table *table, struct request *rq);
void nqh_copy_free(struct sg_table *table);

/* tos_change.c */
int nqh_change_tos(struct nqh_ctrl *ctrl, int tos);

/* sysfs.c */
extern const struct attribute_group *nqh_ctrl_attr_groups[];

/* rules.c */
void nqh_rules_lookup(const char *subsysnqn, const struct sockaddr_storage *addr,
		      struct nqh_marks *marks);
int nqh_rules_init(void);
void nqh_rules_exit(void);

#endif /* NVMEQOS_HOST_H */
