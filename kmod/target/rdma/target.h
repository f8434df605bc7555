/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The target transport's objects.
 *
 * A received capsule waits on its queue's recv_list until the queue's worker pairs it
 * with a free command. Only the worker calls into nvmet, which can sleep for as long as
 * a disk takes. Completion handlers only move commands between lists, so one queue
 * never stalls a CQ that it shares with others.
 */
#ifndef NVMEQOS_TARGET_H
#define NVMEQOS_TARGET_H

#include <rdma/rdma_cm.h>
#include <rdma/rw.h>

#include "../../common/compat.h"
#include "../../common/device.h"
#include "../../common/netlink.h"
#include "../qos/qos.h"
#include "policy.h"
#include "proto.h"

/*
 * A receive buffer. The device owns it while it is posted, and then its command does
 * until the response is ready. It is released for reposting before the response is
 * posted.
 */
struct nqt_capsule {
	struct nqt_capsules *set;
	struct list_head entry;
	struct ib_cqe received;
	struct ib_recv_wr wr;
	struct ib_sge sge[2];
	struct nq_dma_area sqe;
	struct page *data;
	u32 data_bytes;			/* bytes of in-capsule data received */
	u64 arrived;			/* from ktime_get_ns() */
};

/* The receive buffers of one queue, or of one SRQ. */
struct nqt_capsules {
	struct ib_pd *pd;
	struct ib_srq *srq;
	struct nqt_capsule *all;
	unsigned int count;
	unsigned int inline_bytes;
};

/* What happens to a command next. */
enum nqt_step {
	/* The worker runs these steps, for commands on the queue's ready list. */
	NQT_INIT,		/* parse the capsule and call nvmet_req_init() */
	NQT_RESUME,		/* resubmit to the scheduler after being held */
	NQT_START,		/* get a buffer, and fetch any data */
	NQT_EXECUTE,
	NQT_FAIL,		/* complete with @status */
	/* These steps post work requests, through the queue's unposted list. */
	NQT_FETCH,		/* read the data from the host */
	NQT_CHECK_LIVENESS,	/* check that the host's QP still answers */
	NQT_WRITE_PI_DATA,	/* write data whose PI check decides the status */
	NQT_RESPOND,		/* write the data, if any, and the response */
};

/* The pages that a command caches from one transfer to the next. */
struct nqt_cached_sgl {
	struct scatterlist *sgl;	/* one entry for each page */
	unsigned int pages;
	unsigned int used;		/* entries up to the end marker */
};

/*
 * A command has one owner at a time: one of the queue's lists, its own work item, the
 * scheduler, or nvmet.
 */
struct nqt_cmd {
	struct nvmet_req req;
	struct nvme_command sqe;
	struct nqt_queue *queue;
	struct list_head entry;
	enum nqt_step step;
	u16 status;
	u8 liveness_checks;
	u8 ns_list_retries;
	u64 host_seen_at;		/* by its capsule or its last transfer */
	bool held;			/* the scheduler has made it wait */
	bool has_nvmet_refs;		/* set from nvmet_req_init() until completion */
	bool passthru;			/* it was passthru at nvmet_req_init() */

	struct nqos_cmd qos;
	struct nqt_capsule *capsule;
	struct nqt_data data;
	struct scatterlist capsule_sg;
	struct nqt_cached_sgl cached;
	struct rdma_rw_ctx rw;
	enum dma_data_direction rw_dir;
	unsigned int rw_wrs;		/* 0 while @rw is not set up */

	/* The work requests of the current step. */
	struct ib_send_wr *first_wr;
	struct ib_send_wr *last_wr;
	unsigned int wrs;
	struct ib_cqe done;
	struct ib_rdma_wr send;		/* the response, or the liveness check */
	struct ib_sge send_sge;

	union {
		struct work_struct reservation_work;	/* on an I/O queue */
		struct delayed_work ns_list_work;	/* on an admin queue */
	};
};

struct nqt_queue {
	/*
	 * Protects the fields down to @cause_unknown, and is held while posting. A
	 * caller that passes a command to the queue must queue the work before it
	 * unlocks, because afterwards the command may complete and the queue be freed.
	 */
	spinlock_t lock;
	struct list_head recv_list;	/* capsules without a command yet */
	struct list_head free_cmds;	/* free commands, last used first */
	struct list_head ready;		/* commands for the worker */
	struct list_head liveness_waiters;	/* waiting for another command's check */
	struct list_head link_reads;	/* completed reads, for the link's stage */
	struct list_head unposted;	/* waiting for a doorbell or for room */
	struct list_head posted;	/* in the order of the send queue */
	struct ib_recv_wr *repost_wrs;	/* a chain of receives to repost */
	unsigned int nr_repost;
	unsigned int nr_free;
	unsigned int outstanding;	/* capsules received and not yet released */
	u64 host_alive_at;		/* when the last answered liveness check began */
	bool checking_liveness;		/* a check is in progress */
	int cpu;			/* where its capsules arrive, and its worker runs */
	unsigned int send_wrs_free;	/* free entries in the send queue */
	/*
	 * A queue is open from its connect request until the first nqt_queue_close(),
	 * which sets @closing for good. After that nothing is posted or executed.
	 */
	bool closing;
	bool fatal;			/* raise a controller fatal error too */
	bool cause_unknown;		/* the QP failed, and no cause is logged yet */

	struct ib_qp *qp;
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct rdma_cm_id *id;
	struct sockaddr_storage peer;
	struct nvmet_port *port;
	struct nvmet_sq nvme_sq;
	struct nvmet_cq nvme_cq;
	struct nqt_cmd *cmds;
	struct nq_dma_area responses;
	struct nqt_capsules capsules;	/* no buffers with an SRQ; owns its PD, if set */
	struct nqt_srq *srq;
	struct nqos_queue qos;		/* started by an I/O queue's Connect */
	unsigned int nr_cmds;
	unsigned int send_wrs_max;
	struct list_head unfinished;	/* left for its next run; worker only */
	long extra_pages;		/* cached beyond one per command; worker only */
	bool qp_started;
	bool pi;

	struct work_struct exec_work;
	struct work_struct post_work;
	struct work_struct event_work;
	unsigned long qp_events;	/* a bit for each event for @event_work */
	struct work_struct stop_work;
	struct work_struct close_work;
	struct delayed_work connect_timeout;
	wait_queue_head_t all_free;
	struct completion last_receive;

	struct rb_node by_sq;		/* in the tree of all queues */
	struct rb_node by_cntlid;	/* in the tree of installed queues */
	struct nqt_peer *peer_counts;
	bool installed;			/* a Connect command has reached install_queue */
	u16 max_io_queues;		/* the controller's limit; admin queues only */
	struct nq_device_ref dev_ref;
	struct nq_queue_size size;
	struct nq_queue_info info;
	char subsysnqn[NVMF_NQN_SIZE + 1];
	char hostnqn[NVMF_NQN_SIZE + 1];
};

static inline struct nqt_cmd *to_nqt_cmd(struct nvmet_req *req)
{
	return container_of(req, struct nqt_cmd, req);
}

static inline struct nqt_queue *to_nqt_queue(struct nvmet_sq *sq)
{
	return container_of(sq, struct nqt_queue, nvme_sq);
}

static inline struct nqt_cmd *nqt_cmd_of(struct nqos_cmd *qos)
{
	return container_of(qos, struct nqt_cmd, qos);
}

/* Moves up to NQOS_BATCH commands from the list @cmds to @batch, and returns how many. */
static inline unsigned int nqt_take_batch(struct list_head *cmds, struct nqos_cmd **batch)
{
	unsigned int count;

	for (count = 0; count < NQOS_BATCH && !list_empty(cmds); count++) {
		batch[count] = &list_first_entry(cmds, struct nqt_cmd, entry)->qos;
		list_del(cmds->next);
	}
	return count;
}

static inline bool nqt_cmd_fetches(struct nqt_cmd *cmd)
{
	return cmd->data.place == NQT_DATA_AT_HOST && nvme_is_write(&cmd->sqe);
}

static inline bool nqt_cmd_has_waited(struct nqt_cmd *cmd)
{
	return cmd->held || cmd->liveness_checks;
}

/* Valid only for a command on an I/O queue. */
static inline bool nqt_cmd_may_write(struct nqt_cmd *cmd)
{
	u8 opcode = cmd->sqe.common.opcode;

	return opcode != nvme_cmd_read && opcode != nvme_cmd_flush &&
	       opcode != nvme_fabrics_command;
}

/* Valid only for a command on an I/O queue. */
static inline bool nqt_cmd_is_reservation(struct nqt_cmd *cmd)
{
	u8 opcode = cmd->sqe.common.opcode;

	return opcode == nvme_cmd_resv_register || opcode == nvme_cmd_resv_report ||
	       opcode == nvme_cmd_resv_acquire || opcode == nvme_cmd_resv_release;
}

static inline bool nqt_on_iwarp(struct nqt_queue *queue)
{
	return rdma_protocol_iwarp(queue->id->device, queue->id->port_num);
}

static inline u16 nqt_portid(const struct nvmet_port *port)
{
	return le16_to_cpu(port->disc_addr.portid);
}

/* Calls between these files go one way, which tests/lint/layers.sh checks. */

/* port.c */
int nqt_port_add(struct nvmet_port *nvmet);
void nqt_port_remove(struct nvmet_port *nvmet);
void nqt_port_discovery_address(struct nvmet_req *req, struct nvmet_port *nvmet,
				char *traddr);
bool nqt_port_can_require(u16 portid);
void nqt_port_settings_changed(u16 portid);

/* port_config.c */
void nqt_ports_config_init(struct config_group *parent);

/* cm.c */
int nqt_cm_connect_request(struct nvmet_port *port, struct rdma_cm_id *id,
			   struct rdma_cm_event *event);

/* service_level.c */
u8 nqt_service_level(const struct ib_gid_attr *source, u8 tos);

/* queue.c */
struct nqt_queue *nqt_queue_new(struct nvmet_port *port, struct rdma_cm_id *id,
				const struct nqt_queue_request *request);
u16 nqt_queue_install(struct nvmet_sq *sq);

/* resources.c */
void nqt_port_limit_to_device(struct nvmet_port *nvmet, struct ib_device *device);
int nqt_queue_alloc_resources(struct nqt_queue *queue);
void nqt_queue_free_resources(struct nqt_queue *queue);

/* pending.c */
bool nqt_pending_has_room(const struct sockaddr_storage *peer, u16 qid);
int nqt_pending_add(struct nqt_queue *queue);
void nqt_pending_install(struct nqt_queue *queue, u16 max_io_queues);
void nqt_pending_remove(struct nqt_queue *queue);
unsigned long nqt_pending_timeout(void);
unsigned long nqt_pending_extension(struct nqt_queue *queue);

/* registry.c */
void nqt_registry_add(struct nqt_queue *queue);
struct nqt_queue *nqt_registry_install(struct nvmet_sq *sq);
bool nqt_registry_has_controller(u16 cntlid);
void nqt_registry_remove(struct nqt_queue *queue);
void nqt_close_port_queues(struct nvmet_port *port);
void nqt_close_ctrl_queues(struct nvmet_ctrl *ctrl);
bool nqt_close_host_queues(const char *hostnqn);

/* capsule.c */
int nqt_capsules_alloc(struct nqt_capsules *set, unsigned int count);
void nqt_capsules_free(struct nqt_capsules *set);
int nqt_capsules_post_all(struct nqt_capsules *set, struct ib_qp *qp);
void nqt_capsule_read(struct nqt_capsule *capsule, struct nvme_command *sqe);
void nqt_capsule_repost(struct nqt_queue *queue, struct nqt_capsule *capsule);

/* srq.c */
struct nqt_srq *nqt_srq_get(struct ib_device *device, int vector,
			    unsigned int inline_bytes);
struct nqt_capsules *nqt_srq_capsules(struct nqt_srq *srq);
void nqt_srq_put(struct nqt_srq *srq);

/* exec.c */
extern const struct nvmet_fabrics_ops *nqt_transport;	/* main.c sets it */
void nqt_exec_work(struct work_struct *work);

/* liveness.c */
bool nqt_needs_liveness_check(struct nqt_cmd *cmd);
bool nqt_liveness_begin(struct nqt_cmd *cmd);
void nqt_liveness_end(struct nqt_cmd *cmd);

/* ns_list.c */
bool nqt_ns_list_defer(struct nqt_cmd *cmd);

/* schedule.c */
extern const struct nqos_ops nqt_qos_ops;
void nqt_fill_qos_cmd(struct nqt_cmd *cmd);

/* recheck.c */
u16 nqt_stale_status(struct nqt_cmd *cmd);
bool nqt_end_if_stale(struct nqt_cmd *cmd);
bool nqt_recheck(struct nqt_cmd *cmd);

/* rw.c */
u16 nqt_rw_prepare(struct nqt_cmd *cmd);
struct ib_send_wr *nqt_rw_chain(struct nqt_cmd *cmd, struct ib_send_wr **last);
u16 nqt_rw_finish(struct nqt_cmd *cmd);
void nqt_rw_release(struct nqt_cmd *cmd);

/* buffer.c */
void nqt_buffer_use_capsule(struct nqt_cmd *cmd);
int nqt_buffer_get(struct nqt_cmd *cmd);
void nqt_buffer_put(struct nqt_cmd *cmd);
void nqt_buffer_free_cached(struct nqt_cmd *cmd);

/* send.c */
void nqt_send_init(struct nqt_cmd *cmd);
void nqt_send(struct nqt_cmd *cmd, enum nqt_step step);
void nqt_send_result(struct nqt_cmd *cmd);
void nqt_send_response(struct nvmet_req *req);
void nqt_send_work(struct work_struct *work);

/* qp.c */
int nqt_qp_modify(struct nqt_queue *queue, enum ib_qp_state state, u8 reads);

/* port_settings.c */
#define NQT_DEFAULT_MARKS ((struct nqt_port_marks) { NQ_TOS_UNSET, NQT_TOS_OVERRIDE })

struct nqt_port_settings {
	struct list_head entry;
	u16 portid;
	struct nqt_port_marks marks;
	struct sockaddr_storage group;	/* the multicast group, or AF_UNSPEC for none */
};

/* Protects the list and every port's settings. CM handlers take it. */
extern struct mutex nqt_settings_lock;
extern struct list_head nqt_all_settings;

struct nqt_port_marks nqt_port_marks(u16 portid);
void nqt_port_group(u16 portid, struct sockaddr_storage *group);

/* cmd.c */
void nqt_cmd_ready(struct nqt_cmd *cmd, enum nqt_step step);
void nqt_cmds_free(struct nqt_queue *queue, struct list_head *cmds);

/* fail.c */
void nqt_queue_close(struct nqt_queue *queue, bool fatal);
__printf(2, 3) void nqt_queue_fail(struct nqt_queue *queue, const char *fmt, ...);
void nqt_check_post(struct nqt_queue *queue, int err);
void nqt_qp_event(struct ib_event *event, void *context);
bool nqt_wc_failed(struct ib_wc *wc, const char *what);
void nqt_event_work(struct work_struct *work);

/* work.c */
extern struct workqueue_struct *nqt_disk_wq;	/* work that may wait for a disk */
extern struct workqueue_struct *nqt_quick_wq;	/* work that must never wait for a disk */
extern struct workqueue_struct *nqt_stop_wq;	/* work that waits only for a QP */
extern struct workqueue_struct *nqt_close_wq;	/* work that waits for the other three */
void nqt_exec_wake(struct nqt_queue *queue);
int nqt_workqueues_init(void);
void nqt_workqueues_exit(void);

#endif /* NVMEQOS_TARGET_H */
