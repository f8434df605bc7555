// SPDX-License-Identifier: GPL-2.0
/* Creates a queue's bindings, and detects when a configuration change makes one obsolete. */
#include <linux/ktime.h>
#include <linux/slab.h>

#include "binding.h"
#include "match.h"
#include "topology.h"

/*
 * Commands with the idle hint get at least 1/50 of their tenant's share. Those with the
 * low latency hint go before normal ones.
 */
#define NQOS_WEIGHT_NOT_IDLE	49
#define NQOS_WEIGHT_LOW		10000

static void nqos_binding_put_all(struct nqos_binding *binding)
{
	for (int stage = 0; stage < ARRAY_SIZE(binding->leaves); stage++)
		for (int hint = 0; hint < NQOS_HINTS; hint++)
			nqos_branch_put(binding->leaves[stage][hint]);
	for (int direction = 0; direction < NQOS_NO_DATA; direction++)
		nqos_pool_put(binding->links[direction]);
	nqos_pool_put(binding->pool);
	if (binding->flow)
		nqos_flow_put(binding->flow);
}

static bool nqos_binding_get_all(struct nqos_binding *binding, const struct nqos_queue *queue)
{
	struct nqos_class *class = nqos_match(queue, binding->nsid);
	struct nqos_flow *flow = nqos_flow_get(class, queue, binding->nsid);

	binding->flow = flow;
	binding->pool = nqos_pool_of_disk(binding->disk_name);
	for (int direction = 0; direction < NQOS_NO_DATA; direction++)
		binding->links[direction] = nqos_link_get(queue->link_name, queue->link_port,
							  direction);
	if (!flow || !binding->pool || !binding->links[0] || !binding->links[1]) {
		nqos_binding_put_all(binding);
		return false;
	}

	binding->class = class;
	binding->account.class_stats = class->stats;
	binding->ionice = class->setting[NQOS_IONICE];
	binding->generation = nqos_generation;
	list_add(&binding->flow_entry, &flow->bindings);

	/*
	 * The flow references the pool, so that the measured window survives while the
	 * flow is idle.
	 */
	binding->pool->entry.users++;
	nqos_pool_put(flow->pool);
	flow->pool = binding->pool;
	return true;
}

static struct nqos_binding *nqos_binding_new(struct nqos_cmd *cmd)
{
	struct nqos_binding *binding = kzalloc(sizeof(*binding), GFP_NOIO);
	struct nqos_queue *queue = cmd->queue;
	bool complete;

	if (!binding)
		return NULL;
	binding->nsid = cmd->nsid;
	binding->disk_id = cmd->disk_id;
	binding->progress_at = ktime_get_ns();
	queue->ops->disk_name(cmd, binding->disk_name);

	mutex_lock(&nqos_lock);
	complete = nqos_binding_get_all(binding, queue);
	mutex_unlock(&nqos_lock);
	if (!complete) {
		kfree(binding);
		return NULL;
	}
	hash_add(queue->bindings, &binding->hash, binding->nsid);
	return binding;
}

/* The binding must have no outstanding commands. */
void nqos_binding_free(struct nqos_binding *binding)
{
	hash_del(&binding->hash);

	mutex_lock(&nqos_lock);
	list_del(&binding->flow_entry);
	nqos_stats_add_account(&binding->flow->stats, &binding->account);
	nqos_binding_put_all(binding);
	mutex_unlock(&nqos_lock);
	kfree(binding);
}

bool nqos_binding_is_obsolete(struct nqos_binding *binding, const struct nqos_queue *queue)
{
	struct nqos_pool *pool;

	if (binding->obsolete || likely(binding->generation == READ_ONCE(nqos_generation)))
		return binding->obsolete;

	mutex_lock(&nqos_lock);
	pool = nqos_pool_of_disk(binding->disk_name);
	binding->obsolete = pool != binding->pool ||
			    !nqos_flow_is_in(binding->flow, nqos_match(queue, binding->nsid)) ||
			    binding->ionice != binding->class->setting[NQOS_IONICE];
	binding->generation = nqos_generation;
	nqos_pool_put(pool);
	mutex_unlock(&nqos_lock);
	return binding->obsolete;
}

/* Finds or creates the binding for @cmd. Returns NULL if out of memory. */
struct nqos_binding *nqos_binding_find(struct nqos_cmd *cmd)
{
	struct nqos_binding *binding;

	hash_for_each_possible(cmd->queue->bindings, binding, hash, cmd->nsid)
		if (binding->nsid == cmd->nsid && binding->disk_id == cmd->disk_id &&
		    !nqos_binding_is_obsolete(binding, cmd->queue))
			return binding;
	return nqos_binding_new(cmd);
}

/* Returns the node below @node that groups a tenant's commands with @hint. */
static struct nqos_node *nqos_hint_branch(struct nqos_stage *stage, struct nqos_node *node,
					  enum nqos_hint hint)
{
	static const char hint_keys[NQOS_HINTS];

	if (hint == NQOS_HINT_IDLE)
		return nqos_branch_get(stage, node, &hint_keys[hint], 1);

	node = nqos_branch_get(stage, node, &hint_keys[NQOS_HINT_NORMAL], NQOS_WEIGHT_NOT_IDLE);
	return nqos_branch_get(stage, node, &hint_keys[hint],
			       hint == NQOS_HINT_LOW ? NQOS_WEIGHT_LOW : 1);
}

/*
 * In a pool or a link, the levels of the tree are tenant, hint and flow. A ceiling
 * belongs to one tenant, so its tree has no tenant level.
 */
static struct nqos_node *nqos_binding_new_leaf(struct nqos_binding *binding,
					       const struct nqos_cmd *cmd)
{
	struct nqos_tenant *tenant = binding->flow->tenant;
	struct nqos_stage *stage;
	struct nqos_node *node;

	if (cmd->step < NQOS_CEILINGS) {
		if (!tenant->ceilings[cmd->step])
			tenant->ceilings[cmd->step] = nqos_ceiling_new(binding->class, cmd->step);
		if (!tenant->ceilings[cmd->step])
			return NULL;
		stage = &tenant->ceilings[cmd->step]->stage;
		node = &stage->root;
	} else {
		stage = cmd->step == NQOS_STEP_POOL ? &binding->pool->stage :
						      &binding->links[cmd->direction]->stage;
		node = nqos_branch_get(stage, &stage->root, tenant,
				       binding->class->setting[NQOS_WEIGHT]);
	}

	if (binding->ionice)
		node = nqos_hint_branch(stage, node, cmd->hint);
	return nqos_branch_get(stage, node, binding->flow, 1);
}

/* Returns the leaf in which @cmd waits at its current step, or NULL if out of memory. */
struct nqos_node *nqos_binding_leaf(struct nqos_binding *binding, const struct nqos_cmd *cmd)
{
	unsigned int stage = cmd->step + (cmd->step == NQOS_STEP_LINK ? cmd->direction : 0);
	struct nqos_node **leaf = &binding->leaves[stage][binding->ionice ? cmd->hint : 0];

	if (unlikely(!*leaf)) {
		mutex_lock(&nqos_lock);
		*leaf = nqos_binding_new_leaf(binding, cmd);
		mutex_unlock(&nqos_lock);
	}
	return *leaf;
}

/* The caller must hold nqos_lock, but needs no queue's lock. */
void nqos_flow_stats(const struct nqos_flow *flow, struct nqos_stats *sum)
{
	const struct nqos_binding *binding;

	*sum = flow->stats;
	list_for_each_entry(binding, &flow->bindings, flow_entry)
		nqos_stats_add_account(sum, &binding->account);
	nqos_stats_finish(sum);
}
