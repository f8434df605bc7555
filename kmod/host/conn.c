// SPDX-License-Identifier: GPL-2.0
/* One RDMA connection and its resources on the device. */
#include "host.h"
#include "trace.h"

#define NQH_SGLS_OFFSET		BIT(20)	/* SGLS: the controller supports in-capsule data */
#define NQH_IOCCSZ_UNIT		16

static void nqh_conn_device_removal(struct nq_device_ref *dev_ref)
{
	struct nqh_conn *conn = container_of(dev_ref, struct nqh_conn, dev_ref);
	struct nqh_ctrl *ctrl = conn->ctrl;

	set_bit(NQH_DEVICE_GONE, &ctrl->flags);
	nqh_conn_fail(conn, "the RDMA device is being removed");

	/*
	 * Do not rely on a reset to delete the controller: none can start while the
	 * core has it paused.
	 */
	if (completion_done(&ctrl->created) && test_bit(NQH_OWNS_OPTIONS, &ctrl->flags))
		nvme_delete_ctrl(&ctrl->nvme);
}

static void nqh_qp_event(struct ib_event *event, void *context)
{
	if (event->event == IB_EVENT_QP_FATAL ||
	    event->event == IB_EVENT_QP_REQ_ERR ||
	    event->event == IB_EVENT_QP_ACCESS_ERR)
		nqh_conn_fail(context, "%s", ib_event_msg(event->event));
}

/* Returns how many pages each MR on @device can map. */
unsigned int nqh_max_mr_pages(struct ib_device *device)
{
	unsigned int limit = nq_device_has_pi(device) ?
			     device->attrs.max_pi_fast_reg_page_list_len :
			     device->attrs.max_fast_reg_page_list_len;

	/* A request can be a single segment, and a bounce buffer holds at most 256 KiB. */
	if (!ib_uses_virt_dma(device))
		limit = min_t(size_t, limit,
			      dma_max_mapping_size(device->dma_device) / NVME_CTRL_PAGE_SIZE + 1);
	return min_t(unsigned int, limit, NQ_MAX_PAGES + 1);
}

static int nqh_conn_alloc_mrs(struct nqh_conn *conn)
{
	unsigned int pages = nqh_max_mr_pages(conn->device);

	/* The last slot has no tag. On the admin queue it carries the AER. */
	for (unsigned int tag = 0; tag < conn->nr_slots - 1; tag++) {
		struct nqh_slot *slot = &conn->slots[tag];
		struct ib_mr *mr;

		mr = ib_alloc_mr(conn->pd, IB_MR_TYPE_MEM_REG, pages);
		if (IS_ERR(mr))
			return PTR_ERR(mr);
		slot->mr = mr;

		if (!conn->pi)
			continue;
		mr = ib_alloc_mr_integrity(conn->pd, pages, pages);
		if (IS_ERR(mr))
			return PTR_ERR(mr);
		slot->pi_mr = mr;
	}
	return 0;
}

/*
 * Serialises ib_cq_pool_get(). Otherwise, each concurrent caller that finds the pool
 * full would add a CQ for every vector.
 */
static struct ib_cq *nqh_shared_cq_get(struct nqh_conn *conn, int vector)
{
	static DEFINE_MUTEX(pool_lock);
	struct ib_cq *cq;

	mutex_lock(&pool_lock);
	cq = ib_cq_pool_get(conn->device, conn->size.cqes, vector, NQ_CQ_POLL_CONTEXT);
	mutex_unlock(&pool_lock);
	return cq;
}

static int nqh_conn_create_qp(struct nqh_conn *conn)
{
	/* I/O queue n serves CPU n - 1, so it uses completion vector n - 1. */
	int vector = max(conn->info.qid - 1, 0) % conn->device->num_comp_vectors;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.create_flags = conn->pi ? IB_QP_CREATE_INTEGRITY_EN : 0,
		.event_handler = nqh_qp_event,
		.qp_context = conn,
		.cap = {
			.max_send_wr = conn->size.send_wrs,
			.max_recv_wr = conn->size.recv_wrs,
			.max_send_sge = conn->size.send_sges,
			.max_recv_sge = conn->size.recv_sges,
		},
	};
	struct ib_pd *pd;
	struct ib_cq *cq;
	int err;

	pd = ib_alloc_pd(conn->device, nqh_register_always ? 0 : IB_PD_UNSAFE_GLOBAL_RKEY);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	conn->pd = pd;

	if (conn->info.kind == NVMEQOS_QUEUE_POLL)
		cq = ib_alloc_cq(conn->device, NULL, conn->size.cqes, vector, IB_POLL_DIRECT);
	else
		cq = nqh_shared_cq_get(conn, vector);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	conn->cq = cq;

	attr.send_cq = cq;
	attr.recv_cq = cq;
	err = rdma_create_qp(conn->id, pd, &attr);
	if (!err)
		conn->qp = conn->id->qp;
	return err;
}

/* Allocates the connection's resources on the device that its address resolved to. */
static int nqh_conn_alloc_resources(struct nqh_conn *conn)
{
	struct nvme_ctrl *nvme = &conn->ctrl->nvme;
	struct nq_device_caps caps;
	int err;

	err = nq_device_get(&conn->dev_ref, conn->id->device, nqh_conn_device_removal);
	if (err)
		return err;
	conn->device = conn->id->device;

	if (!(conn->device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS) ||
	    nqh_max_mr_pages(conn->device) < 2) {
		dev_err(nvme->device, "%s has no fast memory registration\n",
			conn->device->name);
		return -EOPNOTSUPP;
	}

	conn->siw = ib_uses_virt_dma(conn->device) &&
		    rdma_protocol_iwarp(conn->device, conn->id->port_num);

	/*
	 * Our target checks that the host is alive with a zero-length RDMA READ before
	 * it executes a held in-capsule write. A busy siw answers that READ
	 * incorrectly, so send no in-capsule data on siw.
	 */
	if (conn->siw)
		conn->inline_bytes = 0;

	nq_device_caps(conn->id, &caps);
	nq_size_host_queue(&caps, conn->nr_slots, conn->pi, &conn->size);

	conn->slots = kvcalloc(conn->nr_slots, sizeof(*conn->slots), GFP_KERNEL);
	if (!conn->slots)
		return -ENOMEM;

	err = nqh_conn_create_qp(conn) ?: nqh_conn_alloc_mrs(conn) ?: nqh_io_init(conn);
	if (err)
		dev_err(nvme->device, "queue %u: cannot get %u entries on %s: %d\n",
			conn->info.qid, conn->nr_slots, conn->device->name, err);
	return err;
}

static void nqh_conn_set_io_limits(struct nqh_conn *conn)
{
	struct nvme_ctrl *nvme = &conn->ctrl->nvme;
	u64 capsule = (u64)nvme->ioccsz * NQH_IOCCSZ_UNIT;
	unsigned int tags = conn->ctrl->io_tags.queue_depth;

	conn->info.depth = nvme->sqsize + 1;
	conn->nr_slots = tags + 1;
	conn->sq_limited = tags - conn->ctrl->io_tags.reserved_tags > nvme->sqsize;
	atomic_set(&conn->sq_credits, nvme->sqsize);
	conn->pi = nvme->max_integrity_segments;

	if ((nvme->sgls & NQH_SGLS_OFFSET) && capsule > NQ_SQE_BYTES)
		conn->inline_bytes = min_t(u64, capsule - NQ_SQE_BYTES, UINT_MAX);
}

/* Returns an established connection in NQH_CONN_OPEN, with no work requests posted yet. */
struct nqh_conn *nqh_conn_open(struct nqh_ctrl *ctrl, u16 qid,
			       enum nvmeqos_queue_kind kind)
{
	struct nqh_conn *conn = kzalloc(sizeof(*conn), GFP_KERNEL);
	int err;

	if (!conn)
		return ERR_PTR(-ENOMEM);

	conn->ctrl = ctrl;
	conn->nr_slots = NVME_AQ_DEPTH;
	spin_lock_init(&conn->send_lock);
	spin_lock_init(&conn->poll_lock);
	conn->info = (struct nq_queue_info) {
		.instance = ctrl->nvme.instance,
		.portid = -1,
		.qid = qid,
		.kind = kind,
		.depth = NVME_AQ_DEPTH,
		.subsysnqn = ctrl->nvme.opts->subsysnqn,
		.hostnqn = ctrl->nvme.opts->host->nqn,
		.tos_asked = ctrl->marks.tos[kind],
		.tos_peer = NQ_TOS_UNSET,
		.size = &conn->size,
	};
	if (qid)
		nqh_conn_set_io_limits(conn);

	err = nqh_cm_resolve(conn) ?: nqh_conn_alloc_resources(conn) ?: nqh_cm_connect(conn);
	trace_nqh_link_open(&conn->info, err);
	if (err) {
		WRITE_ONCE(conn->state, NQH_CONN_STOPPED);
		nqh_conn_free(conn);
		return ERR_PTR(err);
	}
	conn->info.id = conn->id;
	conn->info.qp = conn->qp;
	return conn;
}

/*
 * The connection must be stopped and an RCU grace period must have passed, so that
 * nothing is posted after the drain. When this returns, the device has finished with
 * the connection and no completion handler is running.
 */
void nqh_conn_drain(struct nqh_conn *conn)
{
	rdma_disconnect(conn->id);
	ib_drain_qp(conn->qp);
	conn->drained = true;
}

void nqh_conn_free(struct nqh_conn *conn)
{
	nq_info_unpublish(&conn->info);

	/* Destroy the id first, because the CM could otherwise still modify the QP. */
	if (conn->id)
		rdma_destroy_id(conn->id);
	if (conn->qp)
		ib_destroy_qp(conn->qp);

	for (unsigned int tag = 0; conn->slots && tag < conn->nr_slots; tag++) {
		if (conn->slots[tag].mr)
			ib_dereg_mr(conn->slots[tag].mr);
		if (conn->slots[tag].pi_mr)
			ib_dereg_mr(conn->slots[tag].pi_mr);
	}
	if (conn->cq && conn->info.kind == NVMEQOS_QUEUE_POLL)
		ib_free_cq(conn->cq);
	else if (conn->cq)
		ib_cq_pool_put(conn->cq, conn->size.cqes);
	if (conn->pd)
		ib_dealloc_pd(conn->pd);

	nq_dma_area_free(conn->device, &conn->commands);
	nq_dma_area_free(conn->device, &conn->responses);
	nq_device_put(&conn->dev_ref);
	kvfree(conn->receives);
	kvfree(conn->slots);
	kfree(conn);
}
