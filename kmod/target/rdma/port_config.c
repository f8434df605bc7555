// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/kernel/config/nvmeqos_target/ports. A directory here applies to the nvmet port
 * with the same id, and either may be created first.
 */
#include <linux/inet.h>

#include "target.h"
#include "../../common/config.h"
#include "../../common/mcast.h"

struct nqt_port_config {
	struct config_item item;
	struct nqt_port_settings settings;
};

static const char * const policy_names[] = {
	[NQT_TOS_OVERRIDE]	= "override",
	[NQT_TOS_FALLBACK]	= "fallback",
	[NQT_TOS_REQUIRE]	= "require",
};

static struct nqt_port_config *to_config(struct config_item *item)
{
	return container_of(item, struct nqt_port_config, item);
}

static ssize_t port_tos_show(struct config_item *item, char *page)
{
	return sprintf(page, "%d\n", READ_ONCE(to_config(item)->settings.marks.tos));
}

static ssize_t port_tos_store(struct config_item *item, const char *page, size_t len)
{
	struct nqt_port_config *config = to_config(item);
	int tos, err;

	err = nq_tos_parse(page, &tos);
	if (err)
		return err;
	nq_tos_warn_ecn(tos);

	mutex_lock(&nqt_settings_lock);
	config->settings.marks.tos = tos;
	mutex_unlock(&nqt_settings_lock);
	nqt_port_settings_changed(config->settings.portid);
	return len;
}
CONFIGFS_ATTR(port_, tos);

static ssize_t port_tos_policy_show(struct config_item *item, char *page)
{
	return sprintf(page, "%s\n",
		       policy_names[READ_ONCE(to_config(item)->settings.marks.policy)]);
}

static ssize_t port_tos_policy_store(struct config_item *item, const char *page, size_t len)
{
	struct nqt_port_config *config = to_config(item);
	char name[16];
	int policy;

	if (nq_config_line(page, len, name, sizeof(name)))
		return -EINVAL;
	policy = match_string(policy_names, ARRAY_SIZE(policy_names), name);
	if (policy < 0)
		return policy;
	if (policy == NQT_TOS_REQUIRE && !nqt_port_can_require(config->settings.portid))
		return -EOPNOTSUPP;

	mutex_lock(&nqt_settings_lock);
	config->settings.marks.policy = policy;
	mutex_unlock(&nqt_settings_lock);
	nqt_port_settings_changed(config->settings.portid);
	return len;
}
CONFIGFS_ATTR(port_, tos_policy);

static ssize_t port_announce_show(struct config_item *item, char *page)
{
	struct sockaddr_storage group;

	nqt_port_group(to_config(item)->settings.portid, &group);
	return group.ss_family ? sprintf(page, "%pISc\n", &group) : sprintf(page, "\n");
}

static ssize_t port_announce_store(struct config_item *item, const char *page, size_t len)
{
	struct nqt_port_config *config = to_config(item);
	struct sockaddr_storage group;
	char text[INET6_ADDRSTRLEN];

	if (nq_config_line(page, len, text, sizeof(text)) || nq_mcast_parse_group(text, &group))
		return -EINVAL;

	mutex_lock(&nqt_settings_lock);
	config->settings.group = group;
	mutex_unlock(&nqt_settings_lock);
	nqt_port_settings_changed(config->settings.portid);
	return len;
}
CONFIGFS_ATTR(port_, announce);

static struct configfs_attribute *port_attrs[] = {
	&port_attr_tos,
	&port_attr_tos_policy,
	&port_attr_announce,
	NULL
};

static void nqt_port_config_release(struct config_item *item)
{
	kfree(to_config(item));
}

static struct configfs_item_operations port_ops = {
	.release	= nqt_port_config_release,
};

static const struct config_item_type port_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &port_ops,
	.ct_attrs	= port_attrs,
};

static struct config_item *nqt_port_config_make(struct config_group *parent, const char *name)
{
	struct nqt_port_config *config;
	u16 portid;
	int err;

	/* Accept only the canonical decimal form, so that a port cannot have two directories. */
	err = kstrtou16(name, 10, &portid);
	if (err)
		return ERR_PTR(err);
	if (strlen(name) != snprintf(NULL, 0, "%u", portid))
		return ERR_PTR(-EINVAL);

	config = kzalloc(sizeof(*config), GFP_KERNEL);
	if (!config)
		return ERR_PTR(-ENOMEM);
	config->settings.portid = portid;
	config->settings.marks = NQT_DEFAULT_MARKS;
	config_item_init_type_name(&config->item, name, &port_type);

	mutex_lock(&nqt_settings_lock);
	list_add(&config->settings.entry, &nqt_all_settings);
	mutex_unlock(&nqt_settings_lock);
	return &config->item;
}

static void nqt_port_config_drop(struct config_group *parent, struct config_item *item)
{
	struct nqt_port_config *config = to_config(item);

	mutex_lock(&nqt_settings_lock);
	list_del(&config->settings.entry);
	mutex_unlock(&nqt_settings_lock);
	nqt_port_settings_changed(config->settings.portid);
	config_item_put(item);
}

static struct configfs_group_operations ports_ops = {
	.make_item	= nqt_port_config_make,
	.drop_item	= nqt_port_config_drop,
};

static const struct config_item_type ports_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &ports_ops,
};

void nqt_ports_config_init(struct config_group *parent)
{
	static struct config_group ports;

	config_group_init_type_name(&ports, "ports", &ports_type);
	configfs_add_default_group(&ports, parent);
}
