// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/config/nvmeqos_target/classes. */
#include "class.h"

struct nqt_class_config {
	struct config_group group;
	struct config_group hosts;
	struct nqt_class *class;
};

struct nqt_host_config {
	struct config_item item;
	struct nqt_host host;
};

static const char * const counter_names[NQT_LATENCY_HISTOGRAM] = {
	[NQT_READ_IOS]		= "read_ios",
	[NQT_WRITE_IOS]		= "write_ios",
	[NQT_OTHER_IOS]		= "other_ios",
	[NQT_READ_BYTES]	= "read_bytes",
	[NQT_WRITE_BYTES]	= "write_bytes",
	[NQT_HELD_IOS]		= "held_ios",
	[NQT_HELD_NS]		= "held_ns",
	[NQT_DROPPED_IOS]	= "dropped_ios",
	[NQT_QUEUED]		= "queued",
	[NQT_IN_FLIGHT]		= "in_flight",
	[NQT_COST]		= "cost",
	[NQT_LATENCY_NS]	= "latency_ns",
};

static struct nqt_class_config *to_config(struct config_item *item)
{
	return container_of(to_config_group(item), struct nqt_class_config, group);
}

static struct nqt_class *to_class(struct config_item *item)
{
	return to_config(item)->class;
}

static ssize_t class_dscp_show(struct config_item *item, char *page)
{
	return sprintf(page, "%d\n", READ_ONCE(to_class(item)->dscp));
}

static ssize_t class_dscp_store(struct config_item *item, const char *page, size_t len)
{
	int dscp, err;

	err = nq_parse_int(page, -1, NQ_DSCP_MAX, &dscp);
	if (!err)
		err = nqt_class_set_dscp(to_class(item), dscp);
	return err ?: len;
}
CONFIGFS_ATTR(class_, dscp);

static ssize_t class_weight_show(struct config_item *item, char *page)
{
	return sprintf(page, "%d\n", READ_ONCE(to_class(item)->weight));
}

static ssize_t class_weight_store(struct config_item *item, const char *page, size_t len)
{
	int weight, err;

	err = nq_parse_int(page, 1, NQT_WEIGHT_MAX, &weight);
	if (err)
		return err;
	WRITE_ONCE(to_class(item)->weight, weight);
	return len;
}
CONFIGFS_ATTR(class_, weight);

static ssize_t nqt_limit_show(struct config_item *item, enum nqt_limit limit, char *page)
{
	return sprintf(page, "%llu\n", READ_ONCE(to_class(item)->ceiling.buckets[limit].rate));
}

static int nqt_limit_store(struct config_item *item, enum nqt_limit limit, const char *page)
{
	u64 rate;
	int err = kstrtou64(page, 0, &rate);

	if (!err)
		nqt_throttle_set(to_class(item), limit, rate);
	return err;
}

NQ_INDEXED_ATTR(class_, max_iops, nqt_limit, NQT_MAX_IOPS);
NQ_INDEXED_ATTR(class_, max_bps, nqt_limit, NQT_MAX_BPS);
NQ_INDEXED_ATTR(class_, max_read_bps, nqt_limit, NQT_MAX_READ_BPS);
NQ_INDEXED_ATTR(class_, max_write_bps, nqt_limit, NQT_MAX_WRITE_BPS);

static u64 nqt_counter_sum(struct nqt_class *class, unsigned int counter)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(class->counters, cpu)->value[counter]);

	/* A gauge can be caught with a step down counted and its step up not. */
	if (counter == NQT_QUEUED || counter == NQT_IN_FLIGHT)
		return max_t(s64, sum, 0);
	return sum;
}

static ssize_t class_stat_show(struct config_item *item, char *page)
{
	char *end = page;

	for (unsigned int counter = 0; counter < NQT_COUNTERS; counter++) {
		if (counter < NQT_LATENCY_HISTOGRAM)
			end += sprintf(end, "%s", counter_names[counter]);
		else if (counter < NQT_COUNTERS - 1)
			end += sprintf(end, "latency_us_%u",
				       NQT_LATENCY_FIRST_US << (counter - NQT_LATENCY_HISTOGRAM));
		else
			end += sprintf(end, "latency_us_inf");
		end += sprintf(end, " %llu\n", nqt_counter_sum(to_class(item), counter));
	}
	return end - page;
}
CONFIGFS_ATTR_RO(class_, stat);

static struct configfs_attribute *class_attrs[] = {
	&class_attr_dscp,
	&class_attr_weight,
	&class_attr_max_iops,
	&class_attr_max_bps,
	&class_attr_max_read_bps,
	&class_attr_max_write_bps,
	&class_attr_stat,
	NULL
};

static struct nqt_host_config *to_host_config(struct config_item *item)
{
	return container_of(item, struct nqt_host_config, item);
}

static void nqt_host_release(struct config_item *item)
{
	kfree(to_host_config(item));
}

static struct configfs_item_operations host_ops = {
	.release	= nqt_host_release,
};

static const struct config_item_type host_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &host_ops,
};

static struct config_item *nqt_host_make(struct config_group *hosts, const char *nqn)
{
	struct nqt_host_config *config = kzalloc(sizeof(*config), GFP_KERNEL);
	int err = -ENAMETOOLONG;

	if (!config)
		return ERR_PTR(-ENOMEM);

	if (strscpy(config->host.nqn, nqn, sizeof(config->host.nqn)) >= 0)
		err = nqt_class_add_host(container_of(hosts, struct nqt_class_config, hosts)->class,
					 &config->host);
	if (err) {
		kfree(config);
		return ERR_PTR(err);
	}
	config_item_init_type_name(&config->item, nqn, &host_type);
	return &config->item;
}

static void nqt_host_drop(struct config_group *hosts, struct config_item *item)
{
	nqt_class_remove_host(&to_host_config(item)->host);
	config_item_put(item);
}

static struct configfs_group_operations hosts_ops = {
	.make_item	= nqt_host_make,
	.drop_item	= nqt_host_drop,
};

static const struct config_item_type hosts_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &hosts_ops,
};

static void nqt_class_config_release(struct config_item *item)
{
	percpu_ref_kill(&to_class(item)->ref);
	kfree(to_config(item));
}

static struct configfs_item_operations class_ops = {
	.release	= nqt_class_config_release,
};

static const struct config_item_type class_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &class_ops,
	.ct_attrs	= class_attrs,
};

static const struct config_item_type default_class_type = {
	.ct_owner	= THIS_MODULE,
	.ct_attrs	= class_attrs,
};

static void nqt_class_config_init(struct nqt_class_config *config,
				  const struct config_item_type *type)
{
	config_group_init_type_name(&config->group, config->class->name, type);
	config_group_init_type_name(&config->hosts, "hosts", &hosts_type);
	configfs_add_default_group(&config->hosts, &config->group);
}

static struct config_group *nqt_class_make(struct config_group *parent, const char *name)
{
	struct nqt_class_config *config;

	if (strlen(name) > NQ_NAME_MAX)
		return ERR_PTR(-ENAMETOOLONG);

	config = kzalloc(sizeof(*config), GFP_KERNEL);
	if (config)
		config->class = nqt_class_new(name);
	if (!config || !config->class) {
		kfree(config);
		return ERR_PTR(-ENOMEM);
	}
	nqt_class_config_init(config, &class_type);
	return &config->group;
}

/* configfs has seen to it that no host is left, and that no write is under way. */
static void nqt_class_drop(struct config_group *parent, struct config_item *item)
{
	nqt_class_retire(to_class(item));
	config_item_put(item);
}

static struct configfs_group_operations classes_ops = {
	.make_group	= nqt_class_make,
	.drop_item	= nqt_class_drop,
};

static const struct config_item_type classes_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &classes_ops,
};

void nqt_classes_config_init(struct config_group *parent)
{
	static struct nqt_class_config default_config;
	static struct config_group classes;

	default_config.class = nqt_default_class;
	nqt_class_config_init(&default_config, &default_class_type);

	config_group_init_type_name(&classes, "classes", &classes_type);
	configfs_add_default_group(&default_config.group, &classes);
	configfs_add_default_group(&classes, parent);
}
