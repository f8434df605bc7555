// SPDX-License-Identifier: GPL-2.0
/* Dumps the module's live queues over generic netlink: see netlink_abi.h. */
#include <linux/module.h>
#include <linux/xarray.h>
#include <net/genetlink.h>

#include "netlink.h"
#include "tos.h"

/* Held while a published entry is read, changed or unpublished. */
static DEFINE_MUTEX(published_lock);
static DEFINE_XARRAY_ALLOC1(published);
static struct genl_family family;

int nq_info_publish(struct nq_queue_info *info)
{
	if (info->index)
		return 0;

	/* The address vector of a connected QP cannot change, so it is queried only once. */
	info->tos_qp = nq_tos_of_qp(info->id, info->qp, &info->peer_qpn);
	return xa_alloc(&published, &info->index, info, xa_limit_31b, GFP_KERNEL);
}

void nq_info_set_class(struct nq_queue_info *info, const char *class_name)
{
	mutex_lock(&published_lock);
	info->class_name = class_name;
	mutex_unlock(&published_lock);
}

void nq_info_unpublish(struct nq_queue_info *info)
{
	mutex_lock(&published_lock);
	if (info->index && xa_load(&published, info->index) == info)
		xa_erase(&published, info->index);
	info->index = 0;
	mutex_unlock(&published_lock);
}

static bool nq_put_identity(struct sk_buff *skb, const struct nq_queue_info *q)
{
	return nla_put_u16(skb, NVMEQOS_A_QID, q->qid) ||
	       nla_put_u8(skb, NVMEQOS_A_KIND, q->kind) ||
	       nla_put_u32(skb, NVMEQOS_A_DEPTH, q->depth) ||
	       (q->instance >= 0 && nla_put_u32(skb, NVMEQOS_A_INSTANCE, q->instance)) ||
	       (q->portid >= 0 && nla_put_u16(skb, NVMEQOS_A_PORTID, q->portid)) ||
	       nla_put_u16(skb, NVMEQOS_A_CNTLID, q->cntlid) ||
	       nla_put_string(skb, NVMEQOS_A_SUBSYSNQN, q->subsysnqn) ||
	       nla_put_string(skb, NVMEQOS_A_HOSTNQN, q->hostnqn) ||
	       (q->class_name && nla_put_string(skb, NVMEQOS_A_CLASS, q->class_name));
}

static bool nq_put_path(struct sk_buff *skb, const struct nq_queue_info *q)
{
	const struct rdma_addr *addr = &q->id->route.addr;

	return nla_put(skb, NVMEQOS_A_LOCAL_ADDR, sizeof(addr->src_addr), &addr->src_addr) ||
	       nla_put(skb, NVMEQOS_A_PEER_ADDR, sizeof(addr->dst_addr), &addr->dst_addr) ||
	       nla_put_string(skb, NVMEQOS_A_DEVICE, q->id->device->name) ||
	       nla_put_u32(skb, NVMEQOS_A_QPN, q->qp->qp_num) ||
	       (q->peer_qpn && nla_put_u32(skb, NVMEQOS_A_PEER_QPN, q->peer_qpn)) ||
	       nla_put_s32(skb, NVMEQOS_A_TOS_ASKED, q->tos_asked) ||
	       (q->tos_qp >= 0 && nla_put_u8(skb, NVMEQOS_A_TOS_QP, q->tos_qp)) ||
	       (q->tos_peer >= 0 && nla_put_u8(skb, NVMEQOS_A_TOS_PEER, q->tos_peer));
}

static bool nq_put_size(struct sk_buff *skb, const struct nq_queue_size *size)
{
	return nla_put_u32(skb, NVMEQOS_A_SEND_WRS, size->send_wrs) ||
	       nla_put_u32(skb, NVMEQOS_A_RECV_WRS, size->recv_wrs) ||
	       nla_put_u32(skb, NVMEQOS_A_SEND_SGES, size->send_sges) ||
	       nla_put_u32(skb, NVMEQOS_A_RECV_SGES, size->recv_sges) ||
	       nla_put_u32(skb, NVMEQOS_A_CQES, size->cqes) ||
	       nla_put_u32(skb, NVMEQOS_A_MRS, size->mrs) ||
	       nla_put_u64_64bit(skb, NVMEQOS_A_BUFFER_BYTES, size->buffer_bytes,
				 NVMEQOS_A_PAD);
}

static bool nq_put_queue(struct sk_buff *skb, struct netlink_callback *cb,
			 const struct nq_queue_info *q)
{
	void *msg = genlmsg_put(skb, NETLINK_CB(cb->skb).portid,
				cb->nlh->nlmsg_seq, &family, NLM_F_MULTI,
				NVMEQOS_CMD_GET_QUEUES);

	if (!msg)
		return false;
	if (nq_put_identity(skb, q) || nq_put_path(skb, q) ||
	    nq_put_size(skb, q->size)) {
		genlmsg_cancel(skb, msg);
		return false;
	}
	genlmsg_end(skb, msg);
	return true;
}

/* Each call fills one buffer, continuing from the index in args[0]. */
static int nq_dump_queues(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct nq_queue_info *info;
	unsigned long index;
	int ret = 0;

	mutex_lock(&published_lock);
	xa_for_each_start(&published, index, info, cb->args[0]) {
		if (!nq_put_queue(skb, cb, info)) {
			ret = -EMSGSIZE;
			break;
		}
		cb->args[0] = index + 1;
	}
	mutex_unlock(&published_lock);
	return skb->len ?: ret;
}

static const struct genl_small_ops ops[] = {
	{ .cmd = NVMEQOS_CMD_GET_QUEUES, .dumpit = nq_dump_queues },
};

static struct genl_family family = {
	.version	= NVMEQOS_GENL_VERSION,
	.module		= THIS_MODULE,
	.small_ops	= ops,
	.n_small_ops	= ARRAY_SIZE(ops),
	.parallel_ops	= true,
};

int nq_netlink_init(const char *family_name)
{
	strscpy(family.name, family_name, sizeof(family.name));
	return genl_register_family(&family);
}

void nq_netlink_exit(void)
{
	genl_unregister_family(&family);
	xa_destroy(&published);
}
