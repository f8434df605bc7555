// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/config/nvmeqos_target/pools. */
#include <linux/slab.h>

#include "configfs.h"
#include "topology.h"

struct nqos_pool_config {
	struct config_group group;
	struct nqos_list_config disks;
	struct nqos_pool *pool;
	char description[NQOS_DESCRIPTION_SIZE];
};

static struct nqos_pool_config *to_config(struct config_item *item)
{
	return container_of(to_config_group(item), struct nqos_pool_config, group);
}

static ssize_t nqos_term_show(struct config_item *item, enum nqos_cost_term term, char *page)
{
	return sprintf(page, "%u\n", READ_ONCE(to_config(item)->pool->costs[term]));
}

static int nqos_term_store(struct config_item *item, enum nqos_cost_term term, const char *page)
{
	u32 value;
	int err = kstrtou32(page, 0, &value);

	if (err)
		return err;
	if (term == NQOS_WRITE_COST ? !value || value > NQOS_MAX_WRITE_COST : value > NQOS_MAX_COST)
		return -ERANGE;
	WRITE_ONCE(to_config(item)->pool->costs[term], value);
	return 0;
}

NQ_INDEXED_ATTR(pool_, command_cost, nqos_term, NQOS_COMMAND_COST);
NQ_INDEXED_ATTR(pool_, write_cost, nqos_term, NQOS_WRITE_COST);
NQ_INDEXED_ATTR(pool_, flush_cost, nqos_term, NQOS_FLUSH_COST);
NQ_INDEXED_ATTR(pool_, discard_cost, nqos_term, NQOS_DISCARD_COST);

static ssize_t pool_description_show(struct config_item *item, char *page)
{
	return nqos_description_show(to_config(item)->description, page);
}

static ssize_t pool_description_store(struct config_item *item, const char *page, size_t len)
{
	return nqos_description_store(to_config(item)->description, page, len);
}
CONFIGFS_ATTR(pool_, description);

static struct configfs_attribute *pool_attrs[] = {
	&pool_attr_command_cost,
	&pool_attr_write_cost,
	&pool_attr_flush_cost,
	&pool_attr_discard_cost,
	&pool_attr_description,
	NULL
};

static void nqos_pool_config_release(struct config_item *item)
{
	mutex_lock(&nqos_lock);
	nqos_pool_hide(to_config(item)->pool);
	nqos_pool_put(to_config(item)->pool);
	mutex_unlock(&nqos_lock);
	kfree(to_config(item));
}

static struct configfs_item_operations pool_ops = {
	.release	= nqos_pool_config_release,
};

static const struct config_item_type pool_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &pool_ops,
	.ct_attrs	= pool_attrs,
};

static struct config_group *nqos_pool_make(struct config_group *parent, const char *name)
{
	struct nqos_pool_config *config;

	if (strlen(name) >= NQOS_NAME_SIZE)
		return ERR_PTR(-ENAMETOOLONG);

	config = kzalloc(sizeof(*config), GFP_KERNEL);
	if (!config)
		return ERR_PTR(-ENOMEM);

	mutex_lock(&nqos_lock);
	config->pool = nqos_pool_new(name);
	mutex_unlock(&nqos_lock);
	if (!config->pool) {
		kfree(config);
		return ERR_PTR(-ENOMEM);
	}

	config_group_init_type_name(&config->group, name, &pool_type);
	nqos_list_config_init(&config->disks, &config->group, "disks", NQOS_LISTED_DISK,
			      config->pool);
	return &config->group;
}

static struct configfs_group_operations pools_ops = {
	.make_group	= nqos_pool_make,
};

static const struct config_item_type pools_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &pools_ops,
};

void nqos_pools_config_init(struct config_group *parent)
{
	static struct config_group pools;

	config_group_init_type_name(&pools, "pools", &pools_type);
	configfs_add_default_group(&pools, parent);
}
