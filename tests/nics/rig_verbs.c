// SPDX-License-Identifier: GPL-2.0
/* Verbs that refuse what the profile's NIC would, and then call the software driver's. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/delay.h>
#include <linux/module.h>

#include "rig.h"

static unsigned int qp_delay_ms;
module_param(qp_delay_ms, uint, 0644);
MODULE_PARM_DESC(qp_delay_ms, "How long it takes to make a connected QP");

static bool bad_write_keys;
module_param(bad_write_keys, bool, 0644);
MODULE_PARM_DESC(bad_write_keys, "Send RDMA WRITEs with a wrong remote key");

static atomic_t keys;
module_param_named(keys, keys.counter, int, 0444);
MODULE_PARM_DESC(keys, "Memory keys that the NIC would have in use");

static const struct rig_profile *profile;
static typeof_member(struct ib_device, ops) soft;

static void rig_set_limits(struct ib_device_attr *attrs)
{
	attrs->max_qp_wr = profile->max_qp_wr;
	attrs->max_send_sge = profile->max_send_sge;
	attrs->max_recv_sge = profile->max_recv_sge;
	attrs->max_sge_rd = profile->max_sge_rd;
	attrs->max_sgl_rd = profile->max_sgl_rd;
	attrs->max_qp_rd_atom = profile->max_rd_atom;
	attrs->max_qp_init_rd_atom = profile->max_rd_atom;
	attrs->max_fast_reg_page_list_len = profile->mr_pages;
	attrs->max_srq = profile->max_srq;
	if (!profile->max_srq)
		attrs->max_srq_wr = 0;
	if (!profile->multicast)
		attrs->max_mcast_grp = 0;
	if (profile->sg_gaps)
		attrs->kernel_cap_flags |= IBK_SG_GAPS_REG;
	if (profile->keys_per_pi_mr) {
		attrs->kernel_cap_flags |= IBK_INTEGRITY_HANDOVER;
		attrs->max_pi_fast_reg_page_list_len = profile->mr_pages / 2;
	}
}

static int rig_query_device(struct ib_device *device, struct ib_device_attr *attrs,
			    struct ib_udata *udata)
{
	int err = soft.query_device(device, attrs, udata);

	rig_set_limits(attrs);
	return err;
}

static int rig_create_qp(struct ib_qp *qp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	const struct ib_qp_cap *cap = &attr->cap;
	u32 flags = attr->create_flags;
	int err;

	if (max(cap->max_send_wr, cap->max_recv_wr) > profile->max_qp_wr ||
	    cap->max_send_sge > profile->max_send_sge || cap->max_recv_sge > profile->max_recv_sge)
		return -EINVAL;
	if (attr->qp_type == IB_QPT_RC && qp_delay_ms)
		msleep(qp_delay_ms);

	if (profile->keys_per_pi_mr)
		attr->create_flags &= ~IB_QP_CREATE_INTEGRITY_EN;
	err = soft.create_qp(qp, attr, udata);
	attr->create_flags = flags;
	return err;
}

static int rig_modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask,
			 struct ib_udata *udata)
{
	if ((mask & IB_QP_MAX_QP_RD_ATOMIC && attr->max_rd_atomic > profile->max_rd_atom) ||
	    (mask & IB_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic > profile->max_rd_atom))
		return -EINVAL;

	/* rxe sends no service level, so tests read here what a NIC would be told. */
	if (mask & IB_QP_AV)
		pr_info("QP of %s: tos %u, service level %u, RNR timer %u\n", qp->res.kern_name,
			attr->ah_attr.grh.traffic_class, attr->ah_attr.sl, attr->min_rnr_timer);
	return soft.modify_qp(qp, attr, mask, udata);
}

static int rig_post_send(struct ib_qp *qp, const struct ib_send_wr *first,
			 const struct ib_send_wr **bad)
{
	for (const struct ib_send_wr *wr = first; wr; wr = wr->next) {
		bool read = wr->opcode == IB_WR_RDMA_READ || wr->opcode == IB_WR_RDMA_READ_WITH_INV;

		if (wr->num_sge > (read ? profile->max_sge_rd : profile->max_send_sge)) {
			*bad = wr;
			return -EINVAL;
		}
		if (read && wr->num_sge && !wr->sg_list->length)
			pr_info("empty read: source STag %u, sink STag %u\n", rdma_wr(wr)->rkey,
				wr->sg_list->lkey);
		if (bad_write_keys && wr->opcode == IB_WR_RDMA_WRITE)
			((struct ib_rdma_wr *)rdma_wr(wr))->rkey ^= 0x80;
	}
	return soft.post_send(qp, first, bad);
}

static int rig_keys_of(enum ib_mr_type type)
{
	if (type == IB_MR_TYPE_INTEGRITY)
		return profile->keys_per_pi_mr;
	return type == IB_MR_TYPE_DMA ? profile->key_per_pd : type == IB_MR_TYPE_MEM_REG;
}

static struct ib_mr *rig_count(struct ib_mr *mr, enum ib_mr_type type)
{
	if (!IS_ERR(mr))
		atomic_add(rig_keys_of(type), &keys);
	return mr;
}

static struct ib_mr *rig_get_dma_mr(struct ib_pd *pd, int access)
{
	return rig_count(soft.get_dma_mr(pd, access), IB_MR_TYPE_DMA);
}

static struct ib_mr *rig_alloc_mr(struct ib_pd *pd, enum ib_mr_type type, u32 pages)
{
	if (pages > profile->mr_pages)
		return ERR_PTR(-EINVAL);
	return rig_count(soft.alloc_mr(pd, type, pages), type);
}

/* It takes up keys as on the NIC, but cannot carry protected data. */
static struct ib_mr *rig_alloc_mr_integrity(struct ib_pd *pd, u32 pages, u32 meta_pages)
{
	return rig_count(soft.alloc_mr(pd, IB_MR_TYPE_MEM_REG, 1), IB_MR_TYPE_INTEGRITY);
}

static int rig_map_mr_sg_pi(struct ib_mr *mr, struct scatterlist *data, int data_nents,
			    unsigned int *data_offset, struct scatterlist *meta, int meta_nents,
			    unsigned int *meta_offset)
{
	return -EOPNOTSUPP;
}

static int rig_dereg_mr(struct ib_mr *mr, struct ib_udata *udata)
{
	atomic_sub(rig_keys_of(mr->type), &keys);
	return soft.dereg_mr(mr, udata);
}

void rig_apply_profile(struct ib_device *device, const struct rig_profile *wanted)
{
	typeof(soft) *ops = &device->ops;

	profile = wanted;
	rig_set_limits(&device->attrs);

	soft = *ops;
	ops->query_device = rig_query_device;
	ops->create_qp = rig_create_qp;
	ops->modify_qp = rig_modify_qp;
	ops->post_send = rig_post_send;
	ops->get_dma_mr = rig_get_dma_mr;
	ops->alloc_mr = rig_alloc_mr;
	ops->dereg_mr = rig_dereg_mr;
	if (profile->keys_per_pi_mr) {
		ops->alloc_mr_integrity = rig_alloc_mr_integrity;
		ops->map_mr_sg_pi = rig_map_mr_sg_pi;
	}
	if (!profile->max_srq)
		ops->create_srq = NULL;
	if (!profile->multicast) {
		ops->attach_mcast = NULL;
		ops->detach_mcast = NULL;
	}
}
