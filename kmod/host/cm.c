// SPDX-License-Identifier: GPL-2.0
/*
 * Establishes a connection through the RDMA CM. The connecting thread starts each step
 * itself, and the event handler only reports the step's result.
 */
#include "host.h"
#include "trace.h"

#define NQH_RESOLVE_MS		3000
#define NQH_RETRIES_MAX		7	/* As an RNR retry count, 7 means no limit. */
#define NQH_CM_PENDING		1

/* Returns -ECONNREFUSED if a target rejected us, and -ECONNRESET if no target is there. */
static int nqh_cm_rejected(struct nqh_conn *conn, struct rdma_cm_event *event)
{
	struct device *dev = conn->ctrl->nvme.device;
	const struct nvme_rdma_cm_rej *rej;
	u8 len = 0;

	rej = rdma_consumer_reject_data(conn->id, event, &len);
	if (!rej || len < sizeof(*rej)) {
		dev_err_ratelimited(dev, "queue %u: connection rejected: %s\n",
				    conn->info.qid,
				    rdma_reject_msg(conn->id, event->status));
		return -ECONNRESET;
	}

	dev_err_ratelimited(dev, "queue %u with tos %d: refused by the target: %s (%u)\n",
			    conn->info.qid, conn->info.tos_asked,
			    nvme_rdma_cm_msg(le16_to_cpu(rej->sts)),
			    le16_to_cpu(rej->sts));
	return -ECONNREFUSED;
}

static int nqh_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nqh_conn *conn = id->context;
	int result = -ECONNRESET;

	trace_nqh_cm_event(&conn->info, event->event, event->status);

	switch (event->event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
	case RDMA_CM_EVENT_ESTABLISHED:
		result = 0;
		break;
	case RDMA_CM_EVENT_REJECTED:
		result = nqh_cm_rejected(conn, event);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		set_bit(NQH_DEVICE_GONE, &conn->ctrl->flags);
		break;
	default:
		break;
	}

	/*
	 * A failure event ends the step in progress or, if there is none, the
	 * established connection.
	 */
	if (cmpxchg(&conn->cm_result, NQH_CM_PENDING, result) == NQH_CM_PENDING)
		wake_up_all(&conn->ctrl->nvme.state_wq);
	else if (result)
		nqh_conn_fail(conn, "%s", rdma_event_msg(event->event));
	return 0;
}

static bool nqh_cm_is_cancelled(struct nqh_ctrl *ctrl)
{
	return test_bit(NQH_FAILED, &ctrl->flags) ||
	       nvme_ctrl_state(&ctrl->nvme) != NVME_CTRL_CONNECTING;
}

/*
 * Waits for a step to finish. @err is the result of starting it. The CM can retry for a
 * minute, so a deletion or a signal interrupts the wait.
 */
static int nqh_cm_finish_step(struct nqh_conn *conn, int err, const char *step)
{
	struct nqh_ctrl *ctrl = conn->ctrl;

	if (!err)
		err = wait_event_interruptible(ctrl->nvme.state_wq,
					       READ_ONCE(conn->cm_result) != NQH_CM_PENDING ||
					       nqh_cm_is_cancelled(ctrl));
	if (!err) {
		/*
		 * Pairs with the cmpxchg() in nqh_cm_event(), so the CM's updates to
		 * the id are visible.
		 */
		err = smp_load_acquire(&conn->cm_result);
		if (err == NQH_CM_PENDING)
			err = -ECONNRESET;
	}
	if (err)
		dev_info_ratelimited(ctrl->nvme.device, "queue %u: cannot %s %pISpcs: %d\n",
				     conn->info.qid, step, &ctrl->target_addr, err);
	return err;
}

/* Resolves the address and the route. The mark must be set first, to become part of the path. */
int nqh_cm_resolve(struct nqh_conn *conn)
{
	struct nqh_ctrl *ctrl = conn->ctrl;
	struct sockaddr *from = (struct sockaddr *)&ctrl->host_addr;
	struct sockaddr *to = (struct sockaddr *)&ctrl->target_addr;
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(&init_net, nqh_cm_event, conn, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);
	conn->id = id;

	nq_tos_warn_ecn(conn->info.tos_asked);
	if (conn->info.tos_asked != NQ_TOS_UNSET)
		rdma_set_service_type(id, conn->info.tos_asked);

	WRITE_ONCE(conn->cm_result, NQH_CM_PENDING);
	err = rdma_resolve_addr(id, from->sa_family ? from : NULL, to, NQH_RESOLVE_MS);
	err = nqh_cm_finish_step(conn, err, "resolve");
	if (err)
		return err;

	WRITE_ONCE(conn->cm_result, NQH_CM_PENDING);
	err = rdma_resolve_route(id, NQH_RESOLVE_MS);
	return nqh_cm_finish_step(conn, err, "find a route to");
}

int nqh_cm_connect(struct nqh_conn *conn)
{
	struct nvme_rdma_cm_req request = {
		.recfmt = cpu_to_le16(NVME_RDMA_CM_FMT_1_0),
		.qid = cpu_to_le16(conn->info.qid),
		.hrqsize = cpu_to_le16(conn->info.depth),
		.hsqsize = cpu_to_le16(conn->info.depth - 1),	/* zero-based */
	};
	struct rdma_conn_param param = {
		.private_data = &request,
		.private_data_len = sizeof(request),
		/* The target reads from us; we never read from it. */
		.responder_resources = min(conn->device->attrs.max_qp_rd_atom, (int)U8_MAX),
		.retry_count = NQH_RETRIES_MAX,
		.rnr_retry_count = NQH_RETRIES_MAX,
		.flow_control = 1,
	};

	if (conn->info.qid)
		nq_cm_req_set_cntlid(&request, conn->ctrl->nvme.cntlid);

	WRITE_ONCE(conn->cm_result, NQH_CM_PENDING);
	return nqh_cm_finish_step(conn, rdma_connect(conn->id, &param), "connect to");
}
