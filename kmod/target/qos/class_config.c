// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/config/nvmeqos_target/classes. */
#include <linux/slab.h>

#include "configfs.h"
#include "match.h"
#include "tenant.h"

struct nqos_class_config {
	struct config_group group;
	struct nqos_list_config hosts, subsystems, namespaces;
	struct nqos_class *class;
	char description[NQOS_DESCRIPTION_SIZE];
};

static const char * const counter_names[NQOS_COUNTERS] = {
	[NQOS_READ_IOS]		= "read_ios",
	[NQOS_WRITE_IOS]	= "write_ios",
	[NQOS_OTHER_IOS]	= "other_ios",
	[NQOS_READ_BYTES]	= "read_bytes",
	[NQOS_WRITE_BYTES]	= "write_bytes",
	[NQOS_HELD_IOS]		= "held_ios",
	[NQOS_HELD_NS]		= "held_ns",
	[NQOS_DROPPED_IOS]	= "dropped_ios",
	[NQOS_QUEUED]		= "queued",
	[NQOS_IN_FLIGHT]	= "in_flight",
	[NQOS_COST]		= "cost",
	[NQOS_LATENCY_NS]	= "latency_ns",
	[NQOS_OVERDUE_IOS]	= "overdue_ios",
	[NQOS_CEILING_NS]	= "ceiling_ns",
	[NQOS_TURN_NS]		= "turn_ns",
	[NQOS_LOW_IOS]		= "low_ios",
	[NQOS_LOW_BYTES]	= "low_bytes",
	[NQOS_LOW_LATENCY_NS]	= "low_latency_ns",
	[NQOS_IDLE_IOS]		= "idle_ios",
	[NQOS_IDLE_BYTES]	= "idle_bytes",
	[NQOS_IDLE_LATENCY_NS]	= "idle_latency_ns",
	[NQOS_LATE_IOS]		= "late_ios",
};

static const char * const per_names[] = {
	[NQOS_PER_CLASS]	= "class",
	[NQOS_PER_HOST]		= "host",
	[NQOS_PER_VOLUME]	= "volume",
};

static struct nqos_class_config *to_config(struct config_item *item)
{
	return container_of(to_config_group(item), struct nqos_class_config, group);
}

static struct nqos_class *to_class(struct config_item *item)
{
	return to_config(item)->class;
}

static ssize_t class_dscp_show(struct config_item *item, char *page)
{
	return sprintf(page, "%d\n", READ_ONCE(to_class(item)->dscp));
}

static ssize_t class_dscp_store(struct config_item *item, const char *page, size_t len)
{
	int dscp, err = kstrtoint(page, 0, &dscp);

	if (err)
		return err;
	if (dscp < -1 || dscp > NQOS_DSCP_MAX)
		return -ERANGE;

	mutex_lock(&nqos_lock);
	err = nqos_match_set_dscp(to_class(item), dscp);
	if (!err)
		nqos_match_add_class(to_class(item));
	mutex_unlock(&nqos_lock);
	return err ?: len;
}
CONFIGFS_ATTR(class_, dscp);

static ssize_t nqos_setting_show(struct config_item *item, enum nqos_setting setting, char *page)
{
	u64 value = nqos_setting(to_class(item), setting);

	if (setting == NQOS_PER)
		return sprintf(page, "%s\n", per_names[value]);
	return sprintf(page, "%llu\n", value);
}

static int nqos_setting_parse(enum nqos_setting setting, const char *page, u64 *value)
{
	s64 negative;

	if (setting == NQOS_PER) {
		int per = sysfs_match_string(per_names, page);

		*value = per;
		return min(per, 0);
	}
	/* A weight below its range is out of range, as one above it is. */
	if (setting == NQOS_WEIGHT && *page == '-')
		return kstrtos64(page, 0, &negative) ?: -ERANGE;
	return kstrtou64(page, 0, value);
}

static int nqos_setting_store(struct config_item *item, enum nqos_setting setting,
			      const char *page)
{
	u64 value;
	int err = nqos_setting_parse(setting, page, &value);

	if (err)
		return err;

	mutex_lock(&nqos_lock);
	err = nqos_class_set(to_class(item), setting, value);
	if (!err)
		nqos_match_add_class(to_class(item));
	if (setting == NQOS_PER)
		nqos_flows_prune();
	mutex_unlock(&nqos_lock);
	return err;
}

NQ_INDEXED_ATTR(class_, weight, nqos_setting, NQOS_WEIGHT);
NQ_INDEXED_ATTR(class_, per, nqos_setting, NQOS_PER);
NQ_INDEXED_ATTR(class_, max_iops, nqos_setting, NQOS_MAX_IOPS);
NQ_INDEXED_ATTR(class_, max_bps, nqos_setting, NQOS_MAX_BPS);
NQ_INDEXED_ATTR(class_, max_read_bps, nqos_setting, NQOS_MAX_READ_BPS);
NQ_INDEXED_ATTR(class_, max_write_bps, nqos_setting, NQOS_MAX_WRITE_BPS);
NQ_INDEXED_ATTR(class_, min_iops, nqos_setting, NQOS_MIN_IOPS);
NQ_INDEXED_ATTR(class_, min_bps, nqos_setting, NQOS_MIN_BPS);
NQ_INDEXED_ATTR(class_, burst_iops, nqos_setting, NQOS_BURST_IOPS);
NQ_INDEXED_ATTR(class_, burst_bps, nqos_setting, NQOS_BURST_BPS);
NQ_INDEXED_ATTR(class_, burst_seconds, nqos_setting, NQOS_BURST_SECONDS);
NQ_INDEXED_ATTR(class_, latency_us, nqos_setting, NQOS_LATENCY_US);
NQ_INDEXED_ATTR(class_, ionice, nqos_setting, NQOS_IONICE);

static ssize_t class_description_show(struct config_item *item, char *page)
{
	return nqos_description_show(to_config(item)->description, page);
}

static ssize_t class_description_store(struct config_item *item, const char *page, size_t len)
{
	return nqos_description_store(to_config(item)->description, page, len);
}
CONFIGFS_ATTR(class_, description);

/* Prints the first bucket, then one line for every @step buckets. Returns the new length. */
static int nqos_print_histogram(char *page, int len, const struct nqos_stats *stats,
				const char *prefix, unsigned int step)
{
	unsigned int last = NQOS_LATENCY_BUCKETS - 1;
	u64 sum = 0;

	for (unsigned int bucket = 0; bucket < last; bucket++) {
		sum += stats->histogram[bucket];
		if (bucket % step)
			continue;
		len += scnprintf(page + len, SZ_4K - len, "%s%u %llu\n", prefix,
				 nqos_bucket_end_us(bucket), sum);
		sum = 0;
	}
	return len + scnprintf(page + len, SZ_4K - len, "%sinf %llu\n", prefix,
			       stats->histogram[last]);
}

static ssize_t nqos_stats_show(struct config_item *item, char *page, bool with_counters)
{
	struct nqos_stats *stats = kmalloc(sizeof(*stats), GFP_KERNEL);
	int len = 0;

	if (!stats)
		return -ENOMEM;
	nqos_class_stats(to_class(item), stats);

	if (with_counters) {
		for (int i = 0; i < NQOS_COUNTERS; i++)
			len += sprintf(page + len, "%s %llu\n", counter_names[i],
				       stats->counter[i]);
		len = nqos_print_histogram(page, len, stats, "latency_us_", NQOS_LATENCY_PARTS);
	} else {
		len = nqos_print_histogram(page, len, stats, "", 1);
	}
	kfree(stats);
	return len;
}

static ssize_t class_stat_show(struct config_item *item, char *page)
{
	return nqos_stats_show(item, page, true);
}
CONFIGFS_ATTR_RO(class_, stat);

static ssize_t class_latency_histogram_show(struct config_item *item, char *page)
{
	return nqos_stats_show(item, page, false);
}
CONFIGFS_ATTR_RO(class_, latency_histogram);

static struct configfs_attribute *class_attrs[] = {
	&class_attr_dscp,
	&class_attr_weight,
	&class_attr_per,
	&class_attr_max_iops,
	&class_attr_max_bps,
	&class_attr_max_read_bps,
	&class_attr_max_write_bps,
	&class_attr_min_iops,
	&class_attr_min_bps,
	&class_attr_burst_iops,
	&class_attr_burst_bps,
	&class_attr_burst_seconds,
	&class_attr_latency_us,
	&class_attr_ionice,
	&class_attr_description,
	&class_attr_stat,
	&class_attr_latency_histogram,
	NULL
};

static void nqos_class_config_release(struct config_item *item)
{
	mutex_lock(&nqos_lock);
	nqos_class_put(to_class(item));
	mutex_unlock(&nqos_lock);
	kfree(to_config(item));
}

static struct configfs_item_operations class_ops = {
	.release	= nqos_class_config_release,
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

static void nqos_class_config_init(struct nqos_class_config *config,
				   const struct config_item_type *type)
{
	struct config_group *group = &config->group;
	struct nqos_class *class = config->class;

	config_group_init_type_name(group, class->name, type);
	nqos_list_config_init(&config->hosts, group, "hosts", NQOS_LISTED_HOST, class);
	nqos_list_config_init(&config->subsystems, group, "subsystems", NQOS_LISTED_SUBSYSTEM,
			      class);
	nqos_list_config_init(&config->namespaces, group, "namespaces", NQOS_LISTED_NAMESPACE,
			      class);
}

static struct config_group *nqos_class_make(struct config_group *parent, const char *name)
{
	struct nqos_class_config *config;

	if (strlen(name) >= NQOS_NAME_SIZE)
		return ERR_PTR(-ENAMETOOLONG);

	config = kzalloc(sizeof(*config), GFP_KERNEL);
	if (config)
		config->class = nqos_class_new(name);
	if (!config || !config->class) {
		kfree(config);
		return ERR_PTR(-ENOMEM);
	}
	nqos_class_config_init(config, &class_type);

	mutex_lock(&nqos_lock);
	nqos_match_add_class(config->class);
	mutex_unlock(&nqos_lock);
	return &config->group;
}

/* configfs guarantees that the class's lists are empty and that no store is running. */
static void nqos_class_drop(struct config_group *parent, struct config_item *item)
{
	mutex_lock(&nqos_lock);
	nqos_match_remove_class(to_class(item));
	nqos_flows_prune();
	mutex_unlock(&nqos_lock);
	config_item_put(item);
}

static struct configfs_group_operations classes_ops = {
	.make_group	= nqos_class_make,
	.drop_item	= nqos_class_drop,
};

static const struct config_item_type classes_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &classes_ops,
};

void nqos_classes_config_init(struct config_group *parent)
{
	static struct nqos_class_config default_config;
	static struct config_group classes;

	default_config.class = nqos_default_class;
	nqos_class_config_init(&default_config, &default_class_type);

	config_group_init_type_name(&classes, "classes", &classes_type);
	configfs_add_default_group(&default_config.group, &classes);
	configfs_add_default_group(&classes, parent);
}
