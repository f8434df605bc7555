// SPDX-License-Identifier: GPL-2.0
/*
 * Accepts and rejects connections.
 *
 * On RoCE the CM builds a QP's address vector from the host's request, including the
 * traffic class, and ignores our id's service type. So we do not attach the QP to the
 * id. We take it through its states ourselves, with the CM's attributes but our own
 * traffic class and service level.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <rdma/ib_cm.h>

#include "target.h"
#include "trace.h"

#define NQT_RNR_RETRY_FOREVER	7

static int nqt_cm_accept(struct nqt_queue *queue, u8 host_reads)
{
	struct rdma_cm_id *id = queue->id;
	u8 reads = min_t(int, host_reads, id->device->attrs.max_qp_init_rd_atom);
	struct nvme_rdma_cm_rep reply = {
		.recfmt = cpu_to_le16(NVME_RDMA_CM_FMT_1_0),
		.crqsize = cpu_to_le16(queue->info.depth),
	};
	struct rdma_conn_param param = {
		.private_data = &reply,
		.private_data_len = sizeof(reply),
		.qp_num = queue->qp->qp_num,
		.srq = !!queue->srq,
		.initiator_depth = reads,
		.rnr_retry_count = NQT_RNR_RETRY_FOREVER,
		.flow_control = 1,
	};
	int err;

	if (queue->info.tos_asked != NQ_TOS_UNSET)
		rdma_set_service_type(id, queue->info.tos_asked);

	/* An iWARP device moves the QP to RTS itself. */
	err = nqt_qp_modify(queue, IB_QPS_RTR, reads);
	if (!err && rdma_cap_ib_cm(id->device, id->port_num))
		err = nqt_qp_modify(queue, IB_QPS_RTS, reads);
	return err ?: rdma_accept(id, &param);
}

static void nqt_cm_reject(struct rdma_cm_id *id, enum nvme_rdma_cm_status status)
{
	struct nvme_rdma_cm_rej reject = {
		.recfmt = cpu_to_le16(NVME_RDMA_CM_FMT_1_0),
		.sts = cpu_to_le16(status),
	};

	trace_nqt_reject(status);
	rdma_reject(id, &reject, sizeof(reject), IB_CM_REJ_CONSUMER_DEFINED);
}

/*
 * The QP can send as soon as we accept, so a command that arrives before the
 * ESTABLISHED event need not wait for it. Every other event closes the queue.
 */
static int nqt_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nqt_queue *queue = id->context;

	trace_nqt_cm_event(&queue->info, event->event, event->status);
	if (event->event != RDMA_CM_EVENT_ESTABLISHED)
		nqt_queue_close(queue, false);
	return 0;
}

static int nqt_host_tos(struct rdma_cm_id *id)
{
	if (!rdma_protocol_roce(id->device, id->port_num))
		return NQ_TOS_UNSET;
	return id->route.path_rec->traffic_class;
}

/* Returns 0, or the status to reject the request with. */
static int nqt_cm_check_request(u16 portid, const struct nqt_port_marks *marks,
				struct rdma_cm_id *id, const struct rdma_conn_param *conn,
				struct nqt_queue_request *request)
{
	struct sockaddr_storage *peer = &id->route.addr.dst_addr;
	int status, host_tos = nqt_host_tos(id);

	status = nqt_parse_queue_request(conn->private_data, conn->private_data_len, request);
	if (status) {
		pr_warn_ratelimited("port %u: refused %pISc: %s\n", portid, peer,
				    nvme_rdma_cm_msg(status));
		return status;
	}
	if (nqt_mark_is_refused(marks, host_tos, request->qid)) {
		pr_warn_ratelimited("port %u: refused queue %u of %pISc: it has DSCP %d, and the port requires DSCP %d (tos %d)\n",
				    portid, request->qid, peer, nq_tos_dscp(host_tos),
				    nq_tos_dscp(marks->tos), marks->tos);
		return NVME_RDMA_CM_NO_RSC;
	}
	if (!nqt_pending_has_room(peer, request->qid)) {
		pr_warn_ratelimited("port %u: refused %pISc: too many connections have yet to send Connect or to finish closing\n",
				    portid, peer);
		return NVME_RDMA_CM_NO_RSC;
	}
	return 0;
}

/* The CM destroys @id if we return an error, so we return 0 once a queue owns the id. */
int nqt_cm_connect_request(struct nvmet_port *port, struct rdma_cm_id *id,
			   struct rdma_cm_event *event)
{
	struct nqt_port_marks marks = nqt_port_marks(nqt_portid(port));
	struct nqt_queue_request request;
	struct nqt_queue *queue = NULL;
	int status, err;

	status = nqt_cm_check_request(nqt_portid(port), &marks, id, &event->param.conn, &request);
	if (!status)
		queue = nqt_queue_new(port, id, &request);
	if (!queue) {
		nqt_cm_reject(id, status ?: NVME_RDMA_CM_NO_RSC);
		return -ECONNREFUSED;
	}

	id->context = queue;
	id->event_handler = nqt_cm_event;
	queue->info.tos_peer = nqt_host_tos(id);
	queue->info.tos_asked = nqt_effective_tos(&marks, queue->info.tos_peer);

	nqt_port_limit_to_device(port, id->device);
	err = nqt_queue_alloc_resources(queue) ?:
	      nqt_cm_accept(queue, event->param.conn.initiator_depth);
	trace_nqt_accept(&queue->info, err);
	if (err) {
		nqt_cm_reject(id, NVME_RDMA_CM_NO_RSC);
		nqt_queue_fail(queue, "cannot get %u entries on %s: %d", request.depth,
			       id->device->name, err);
	}
	return 0;
}
