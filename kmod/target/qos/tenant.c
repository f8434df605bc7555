// SPDX-License-Identifier: GPL-2.0
/* Finds and creates tenants and flows, and limits the number of idle flows. */
#include <linux/ktime.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "tenant.h"
#include "topology.h"

static unsigned int max_idle_flows = 16384;
module_param(max_idle_flows, uint, 0644);
MODULE_PARM_DESC(max_idle_flows,
		 "Idle flows whose counters and credit are kept; the oldest goes first (default: 16384)");

DEFINE_XARRAY_ALLOC1(nqos_flows);
static LIST_HEAD(idle_flows);
static unsigned int nr_idle_flows;

static struct nqos_tenant *nqos_tenant_get(struct nqos_class *class,
					   const struct nqos_queue *queue, u32 nsid)
{
	enum nqos_per per = class->setting[NQOS_PER];
	struct nqos_key key = { .kind = NQOS_TENANT, .owner = class, .name = "" };
	struct nqos_tenant *tenant;
	struct nqos_entry *entry;

	/* key.object distinguishes a host from a subsystem with the same NQN. */
	if (per == NQOS_PER_HOST) {
		key.name = queue->hostnqn;
		key.object = class;
	} else if (per == NQOS_PER_VOLUME) {
		key.name = queue->subsysnqn;
		key.id = nsid;
	}

	entry = nqos_index_find(&key);
	if (entry) {
		entry->users++;
		return container_of(entry, struct nqos_tenant, entry);
	}

	tenant = kzalloc(sizeof(*tenant), GFP_NOIO);
	if (!tenant)
		return NULL;
	tenant->class = class;
	tenant->per = per;
	tenant->entry.users = 1;
	class->users++;
	strscpy(tenant->nqn, key.name, sizeof(tenant->nqn));
	key.name = tenant->nqn;
	nqos_index_add(&tenant->entry, &key);
	return tenant;
}

static void nqos_tenant_put(struct nqos_tenant *tenant)
{
	if (--tenant->entry.users)
		return;

	for (int i = 0; i < NQOS_CEILINGS; i++)
		nqos_ceiling_free(tenant->ceilings[i]);
	nqos_index_remove(&tenant->entry);
	tenant->class->tenant_freed_at = ktime_get_ns();
	nqos_class_put(tenant->class);
	kfree(tenant);
}

static struct nqos_flow *nqos_flow_new(struct nqos_tenant *tenant, struct nqos_key *key)
{
	size_t host_size = strlen(key->name) + 1, subsys_size = strlen(key->subsysnqn) + 1;
	struct nqos_flow *flow = kzalloc(sizeof(*flow) + host_size + subsys_size, GFP_NOIO);
	static u64 last_serial;

	if (!flow || xa_alloc(&nqos_flows, &flow->id, flow, xa_limit_31b, GFP_NOIO)) {
		kfree(flow);
		return NULL;
	}
	INIT_LIST_HEAD(&flow->bindings);
	flow->tenant = tenant;
	flow->serial = ++last_serial;
	flow->entry.users = 1;
	tenant->entry.users++;

	key->name = memcpy(flow->nqns, key->name, host_size);
	key->subsysnqn = memcpy(flow->nqns + host_size, key->subsysnqn, subsys_size);
	nqos_index_add(&flow->entry, key);
	return flow;
}

/* Finds or creates a flow, and takes a reference. Returns NULL if out of memory. */
struct nqos_flow *nqos_flow_get(struct nqos_class *class, const struct nqos_queue *queue, u32 nsid)
{
	struct nqos_tenant *tenant = nqos_tenant_get(class, queue, nsid);
	struct nqos_key key = {
		.kind = NQOS_FLOW, .owner = tenant, .name = queue->hostnqn,
		.subsysnqn = queue->subsysnqn, .id = nsid,
	};
	struct nqos_entry *entry;
	struct nqos_flow *flow;

	if (!tenant)
		return NULL;

	entry = nqos_index_find(&key);
	flow = entry ? container_of(entry, struct nqos_flow, entry) : nqos_flow_new(tenant, &key);
	if (entry && !entry->users++) {
		list_del(&flow->idle_entry);
		nr_idle_flows--;
	}
	nqos_tenant_put(tenant);
	return flow;
}

/* Returns true if new commands of @class would still belong to @flow. */
bool nqos_flow_is_in(const struct nqos_flow *flow, const struct nqos_class *class)
{
	return flow->tenant->class == class && !class->removed &&
	       flow->tenant->per == class->setting[NQOS_PER];
}

static void nqos_idle_flow_free(struct nqos_flow *flow)
{
	list_del(&flow->idle_entry);
	nr_idle_flows--;
	xa_erase(&nqos_flows, flow->id);
	nqos_index_remove(&flow->entry);
	nqos_pool_put(flow->pool);
	nqos_tenant_put(flow->tenant);
	kfree(flow);
}

void nqos_flow_put(struct nqos_flow *flow)
{
	if (--flow->entry.users)
		return;

	list_add_tail(&flow->idle_entry, &idle_flows);
	nr_idle_flows++;
	if (!nqos_flow_is_in(flow, flow->tenant->class))
		nqos_idle_flow_free(flow);
	while (nr_idle_flows > READ_ONCE(max_idle_flows))
		nqos_idle_flow_free(list_first_entry(&idle_flows, struct nqos_flow, idle_entry));
}

/* Frees the idle flows whose class has been removed or has changed its "per" setting. */
void nqos_flows_prune(void)
{
	struct nqos_flow *flow, *next;

	list_for_each_entry_safe(flow, next, &idle_flows, idle_entry)
		if (!nqos_flow_is_in(flow, flow->tenant->class))
			nqos_idle_flow_free(flow);
}
