// SPDX-License-Identifier: GPL-2.0
/* One RDMA connection, and what it has on the device. */
#include "host.h"
#include "trace.h"

#define NQH_SGLS_OFFSET		BIT(20)	/* the controller takes in-capsule data */
#define NQH_IOCCSZ_UNIT		16

static void nqh_conn_device_removal(struct nq_device_ref *dev_ref)
{
	struct nqh_link *link = container_of(dev_ref, struct nqh_link, dev_ref);
	struct nqh_ctrl *ctrl = link->ctrl;

	set_bit(NQH_DEVICE_GONE, &ctrl->flags);
	nqh_link_fail(link, "the RDMA device is being removed");

	/* Count on no reset: none can start while the core has it paused. */
	if (completion_done(&ctrl->created) && test_bit(NQH_OWNS_OPTIONS, &ctrl->flags))
		nvme_delete_ctrl(&ctrl->nvme);
}

static void nqh_qp_event(struct ib_event *event, void *context)
{
	if (event->event == IB_EVENT_QP_FATAL ||
	    event->event == IB_EVENT_QP_REQ_ERR ||
	    event->event == IB_EVENT_QP_ACCESS_ERR)
		nqh_link_fail(context, "%s", ib_event_msg(event->event));
}

/* How many pages each MR on @device maps. */
unsigned int nqh_link_max_pages(struct ib_device *device)
{
	unsigned int limit = nq_device_has_pi(device) ?
			     device->attrs.max_pi_fast_reg_page_list_len :
			     device->attrs.max_fast_reg_page_list_len;

	/* A request can be one segment, and a bounce buffer has at most 256 KiB. */
	if (!ib_uses_virt_dma(device))
		limit = min_t(size_t, limit,
			      dma_max_mapping_size(device->dma_device) / NVME_CTRL_PAGE_SIZE + 1);
	return min_t(unsigned int, limit, NQ_MAX_PAGES + 1);
}

static int nqh_link_make_mrs(struct nqh_link *link)
{
	unsigned int pages = nqh_link_max_pages(link->device);

	/* The last slot has no tag. On the admin queue it carries the AER. */
	for (unsigned int tag = 0; tag < link->nr_slots - 1; tag++) {
		struct nqh_slot *slot = &link->slots[tag];
		struct ib_mr *mr;

		mr = ib_alloc_mr(link->pd, IB_MR_TYPE_MEM_REG, pages);
		if (IS_ERR(mr))
			return PTR_ERR(mr);
		slot->mr = mr;

		if (!link->pi)
			continue;
		mr = ib_alloc_mr_integrity(link->pd, pages, pages);
		if (IS_ERR(mr))
			return PTR_ERR(mr);
		slot->pi_mr = mr;
	}
	return 0;
}

/* Each caller that finds the pool full adds a CQ for every vector, so they take turns. */
static struct ib_cq *nqh_shared_cq_get(struct nqh_link *link, int vector)
{
	static DEFINE_MUTEX(pool_lock);
	struct ib_cq *cq;

	mutex_lock(&pool_lock);
	cq = ib_cq_pool_get(link->device, link->size.cqes, vector, IB_POLL_SOFTIRQ);
	mutex_unlock(&pool_lock);
	return cq;
}

static int nqh_link_make_qp(struct nqh_link *link)
{
	/* I/O queue n goes with vector n - 1, as it does with CPU n - 1. */
	int vector = max(link->info.qid - 1, 0) % link->device->num_comp_vectors;
	struct ib_qp_init_attr attr = {
		.qp_type = IB_QPT_RC,
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.create_flags = link->pi ? IB_QP_CREATE_INTEGRITY_EN : 0,
		.event_handler = nqh_qp_event,
		.qp_context = link,
		.cap = {
			.max_send_wr = link->size.send_wrs,
			.max_recv_wr = link->size.recv_wrs,
			.max_send_sge = link->size.send_sges,
			.max_recv_sge = link->size.recv_sges,
		},
	};
	struct ib_pd *pd;
	struct ib_cq *cq;
	int err;

	pd = ib_alloc_pd(link->device, nqh_register_always ? 0 : IB_PD_UNSAFE_GLOBAL_RKEY);
	if (IS_ERR(pd))
		return PTR_ERR(pd);
	link->pd = pd;

	if (link->info.kind == NVMEQOS_QUEUE_POLL)
		cq = ib_alloc_cq(link->device, NULL, link->size.cqes, vector, IB_POLL_DIRECT);
	else
		cq = nqh_shared_cq_get(link, vector);
	if (IS_ERR(cq))
		return PTR_ERR(cq);
	link->cq = cq;

	attr.send_cq = cq;
	attr.recv_cq = cq;
	err = rdma_create_qp(link->id, pd, &attr);
	if (!err)
		link->qp = link->id->qp;
	return err;
}

/* Makes all that the link needs on the device that its address led to. */
static int nqh_link_equip(struct nqh_link *link)
{
	struct nvme_ctrl *nvme = &link->ctrl->nvme;
	struct nq_device_caps caps;
	int err;

	err = nq_device_get(&link->dev_ref, link->id->device, nqh_conn_device_removal);
	if (err)
		return err;
	link->device = link->id->device;

	if (!(link->device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS) ||
	    nqh_link_max_pages(link->device) < 2) {
		dev_err(nvme->device, "%s has no fast memory registration\n",
			link->device->name);
		return -EOPNOTSUPP;
	}

	link->siw = ib_uses_virt_dma(link->device) &&
		    rdma_protocol_iwarp(link->device, link->id->port_num);

	/* A busy siw garbles the empty READ by which our target vets a held in-capsule write. */
	if (link->siw)
		link->inline_bytes = 0;

	nq_device_caps(link->id, &caps);
	nq_size_host_queue(&caps, link->nr_slots, link->pi, &link->size);

	link->slots = kvcalloc(link->nr_slots, sizeof(*link->slots), GFP_KERNEL);
	if (!link->slots)
		return -ENOMEM;

	err = nqh_link_make_qp(link) ?: nqh_link_make_mrs(link) ?: nqh_io_prepare(link);
	if (err)
		dev_err(nvme->device, "queue %u: cannot get %u entries on %s: %d\n",
			link->info.qid, link->nr_slots, link->device->name, err);
	return err;
}

static void nqh_link_set_io_limits(struct nqh_link *link)
{
	struct nvme_ctrl *nvme = &link->ctrl->nvme;
	u64 capsule = (u64)nvme->ioccsz * NQH_IOCCSZ_UNIT;
	unsigned int tags = link->ctrl->io_tags.queue_depth;

	link->info.depth = nvme->sqsize + 1;
	link->nr_slots = tags + 1;
	link->rationed = tags - link->ctrl->io_tags.reserved_tags > nvme->sqsize;
	atomic_set(&link->ration, nvme->sqsize);
	link->pi = nvme->max_integrity_segments;

	if ((nvme->sgls & NQH_SGLS_OFFSET) && capsule > NQ_SQE_BYTES)
		link->inline_bytes = min_t(u64, capsule - NQ_SQE_BYTES, UINT_MAX);
}

/* Returns a connected link, in NQH_LINK_OPEN, with nothing posted yet. */
struct nqh_link *nqh_link_open(struct nqh_ctrl *ctrl, u16 qid,
			       enum nvmeqos_queue_kind kind)
{
	struct nqh_link *link = kzalloc(sizeof(*link), GFP_KERNEL);
	int err;

	if (!link)
		return ERR_PTR(-ENOMEM);

	link->ctrl = ctrl;
	link->nr_slots = NVME_AQ_DEPTH;
	spin_lock_init(&link->send_lock);
	spin_lock_init(&link->poll_lock);
	link->info = (struct nq_queue_info) {
		.instance = ctrl->nvme.instance,
		.portid = -1,
		.qid = qid,
		.kind = kind,
		.depth = NVME_AQ_DEPTH,
		.subsysnqn = ctrl->nvme.opts->subsysnqn,
		.hostnqn = ctrl->nvme.opts->host->nqn,
		.tos_asked = ctrl->marks.tos[kind],
		.tos_peer = NQ_TOS_UNSET,
		.size = &link->size,
	};
	if (qid)
		nqh_link_set_io_limits(link);

	err = nqh_cm_resolve(link) ?: nqh_link_equip(link) ?: nqh_cm_connect(link);
	trace_nqh_link_open(&link->info, err);
	if (err) {
		WRITE_ONCE(link->state, NQH_LINK_STOPPED);
		nqh_link_free(link);
		return ERR_PTR(err);
	}
	link->info.id = link->id;
	link->info.qp = link->qp;
	return link;
}

/*
 * For a stopped link, after a grace period: nothing is posted behind the drain.
 * Once this returns, the device is done with the link and no handler runs.
 */
void nqh_link_drain(struct nqh_link *link)
{
	rdma_disconnect(link->id);
	ib_drain_qp(link->qp);
	link->drained = true;
}

void nqh_link_free(struct nqh_link *link)
{
	nq_info_unpublish(&link->info);

	/* The id goes first, as the CM may otherwise still move the QP. */
	if (link->id)
		rdma_destroy_id(link->id);
	if (link->qp)
		ib_destroy_qp(link->qp);

	for (unsigned int tag = 0; link->slots && tag < link->nr_slots; tag++) {
		if (link->slots[tag].mr)
			ib_dereg_mr(link->slots[tag].mr);
		if (link->slots[tag].pi_mr)
			ib_dereg_mr(link->slots[tag].pi_mr);
	}
	if (link->cq && link->info.kind == NVMEQOS_QUEUE_POLL)
		ib_free_cq(link->cq);
	else if (link->cq)
		ib_cq_pool_put(link->cq, link->size.cqes);
	if (link->pd)
		ib_dealloc_pd(link->pd);

	nq_dma_area_free(link->device, &link->commands);
	nq_dma_area_free(link->device, &link->responses);
	nq_device_put(&link->dev_ref);
	kvfree(link->receives);
	kvfree(link->slots);
	kfree(link);
}
