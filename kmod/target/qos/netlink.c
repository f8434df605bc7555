// SPDX-License-Identifier: GPL-2.0
/* Dumps the flows and the pools over generic netlink: see abi.h. */
#include <linux/module.h>
#include <net/genetlink.h>

#include "binding.h"
#include "topology.h"

static struct genl_family family;

static bool nqos_put_u64(struct sk_buff *skb, enum nqos_genl_attr attr, u64 value)
{
	return nla_put_u64_64bit(skb, attr, value, NQOS_A_PAD);
}

static bool nqos_put_flow(struct sk_buff *skb, void *entry)
{
	static struct nqos_stats stats;		/* too large for the stack; under nqos_lock */
	const struct nqos_flow *flow = entry;

	nqos_flow_stats(flow, &stats);
	return nla_put_string(skb, NQOS_A_CLASS, flow->tenant->class->name) ||
	       nla_put_string(skb, NQOS_A_HOSTNQN, flow->entry.key.name) ||
	       nla_put_string(skb, NQOS_A_SUBSYSNQN, flow->entry.key.subsysnqn) ||
	       nla_put_u32(skb, NQOS_A_NSID, flow->entry.key.id) ||
	       (flow->pool && nla_put_string(skb, NQOS_A_POOL, flow->pool->name)) ||
	       nqos_put_u64(skb, NQOS_A_FLOW_ID, flow->serial) ||
	       nla_put_64bit(skb, NQOS_A_COUNTERS, sizeof(stats.counter), stats.counter,
			     NQOS_A_PAD) ||
	       nla_put_64bit(skb, NQOS_A_HISTOGRAM, sizeof(stats.histogram), stats.histogram,
			     NQOS_A_PAD);
}

static bool nqos_put_window(struct sk_buff *skb, const struct nqos_window *window)
{
	return nqos_put_u64(skb, NQOS_A_WINDOW, window->size.cost) ||
	       nqos_put_u64(skb, NQOS_A_RATE, window->rate) ||
	       nqos_put_u64(skb, NQOS_A_IOPS, div64_u64(window->rate, window->mean_cost)) ||
	       nqos_put_u64(skb, NQOS_A_LATENCY_NS, window->latency_us * NSEC_PER_USEC);
}

static bool nqos_put_pool(struct sk_buff *skb, void *entry)
{
	struct nqos_pool *pool = entry;
	bool full;

	spin_lock_bh(&pool->stage.lock);
	full = nla_put_string(skb, NQOS_A_POOL, pool->name) ||
	       nqos_put_u64(skb, NQOS_A_LOCKINGS, pool->stage.lock_count) ||
	       nqos_put_u64(skb, NQOS_A_COMMANDS, pool->commands) ||
	       (pool->window.latency_us && nqos_put_window(skb, &pool->window));
	spin_unlock_bh(&pool->stage.lock);
	return full;
}

/*
 * Each call fills one buffer, continuing from the index in args[0]. @put returns true
 * if the buffer is full.
 */
static int nqos_dump(struct sk_buff *skb, struct netlink_callback *cb, u8 cmd, struct xarray *all,
		     bool (*put)(struct sk_buff *skb, void *entry))
{
	unsigned long index;
	int ret = 0;
	void *entry;

	mutex_lock(&nqos_lock);
	xa_for_each_start(all, index, entry, cb->args[0]) {
		void *msg = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
					&family, NLM_F_MULTI, cmd);

		if (!msg || put(skb, entry)) {
			genlmsg_cancel(skb, msg);
			ret = -EMSGSIZE;
			break;
		}
		genlmsg_end(skb, msg);
		cb->args[0] = index + 1;
	}
	mutex_unlock(&nqos_lock);
	return skb->len ?: ret;
}

static int nqos_dump_flows(struct sk_buff *skb, struct netlink_callback *cb)
{
	return nqos_dump(skb, cb, NQOS_CMD_GET_FLOWS, &nqos_flows, nqos_put_flow);
}

static int nqos_dump_pools(struct sk_buff *skb, struct netlink_callback *cb)
{
	return nqos_dump(skb, cb, NQOS_CMD_GET_POOLS, &nqos_pools, nqos_put_pool);
}

static const struct genl_small_ops ops[] = {
	{ .cmd = NQOS_CMD_GET_FLOWS, .dumpit = nqos_dump_flows },
	{ .cmd = NQOS_CMD_GET_POOLS, .dumpit = nqos_dump_pools },
};

static struct genl_family family = {
	.name		= NQOS_GENL_NAME,
	.version	= NQOS_GENL_VERSION,
	.module		= THIS_MODULE,
	.small_ops	= ops,
	.n_small_ops	= ARRAY_SIZE(ops),
	.parallel_ops	= true,
};

int nqos_netlink_init(void)
{
	return genl_register_family(&family);
}

void nqos_netlink_exit(void)
{
	genl_unregister_family(&family);
}
