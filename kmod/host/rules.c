// SPDX-License-Identifier: GPL-2.0
/* /sys/kernel/config/nvmeqos_host/rules, which sets the marks of future connections. */
#include <linux/inet.h>

#include "host.h"
#include "../common/address.h"
#include "../common/config.h"

struct nqh_rule {
	struct config_item item;
	struct list_head entry;
	char subsysnqn[NVMF_NQN_SIZE + 1];
	char traddr[NVMF_TRADDR_SIZE];
	struct sockaddr_storage addr;	/* @traddr parsed, so that any notation matches */
	struct nqh_marks marks;
};

/* Protects the list and every rule's settings. */
static DEFINE_MUTEX(rules_lock);
static LIST_HEAD(rules);

static struct nqh_rule *to_rule(struct config_item *item)
{
	return container_of(item, struct nqh_rule, item);
}

/* Gets the marks of the best matching rule. All are unset if no rule matches. */
void nqh_rules_lookup(const char *subsysnqn, const struct sockaddr_storage *addr,
		      struct nqh_marks *marks)
{
	struct nqh_rule_rank best = {};
	struct nqh_rule *rule;

	nqh_marks_clear(marks);

	mutex_lock(&rules_lock);
	list_for_each_entry(rule, &rules, entry) {
		struct nqh_rule_rank rank = {
			.name = config_item_name(&rule->item),
			.by_subsysnqn = rule->subsysnqn[0],
			.by_traddr = rule->traddr[0],
		};

		if ((rank.by_subsysnqn && strcmp(rule->subsysnqn, subsysnqn)) ||
		    (rank.by_traddr && !nq_address_matches(&rule->addr, addr)))
			continue;
		if (!best.name || nqh_rule_beats(&rank, &best)) {
			best = rank;
			*marks = rule->marks;
		}
	}
	mutex_unlock(&rules_lock);
}

static ssize_t nqh_rule_show_text(const char *text, char *page)
{
	ssize_t len;

	mutex_lock(&rules_lock);
	len = sprintf(page, "%s\n", text);
	mutex_unlock(&rules_lock);
	return len;
}

static ssize_t rule_subsysnqn_show(struct config_item *item, char *page)
{
	return nqh_rule_show_text(to_rule(item)->subsysnqn, page);
}

static ssize_t rule_subsysnqn_store(struct config_item *item, const char *page, size_t len)
{
	struct nqh_rule *rule = to_rule(item);
	char nqn[sizeof(rule->subsysnqn)];
	int err = nq_config_line(page, len, nqn, sizeof(nqn));

	if (err)
		return err;

	mutex_lock(&rules_lock);
	strscpy(rule->subsysnqn, nqn, sizeof(rule->subsysnqn));
	mutex_unlock(&rules_lock);
	return len;
}
CONFIGFS_ATTR(rule_, subsysnqn);

static ssize_t rule_traddr_show(struct config_item *item, char *page)
{
	return nqh_rule_show_text(to_rule(item)->traddr, page);
}

static ssize_t rule_traddr_store(struct config_item *item, const char *page, size_t len)
{
	struct nqh_rule *rule = to_rule(item);
	struct sockaddr_storage addr = {};
	char text[sizeof(rule->traddr)];
	int err = nq_config_line(page, len, text, sizeof(text));

	if (!err && text[0])
		err = inet_pton_with_scope(&init_net, AF_UNSPEC, text, NULL, &addr);
	if (err)
		return err;

	mutex_lock(&rules_lock);
	strscpy(rule->traddr, text, sizeof(rule->traddr));
	rule->addr = addr;
	mutex_unlock(&rules_lock);
	return len;
}
CONFIGFS_ATTR(rule_, traddr);

static ssize_t nqh_mark_show(struct config_item *item, int kind, char *page)
{
	return sprintf(page, "%d\n", READ_ONCE(to_rule(item)->marks.tos[kind]));
}

static int nqh_mark_store(struct config_item *item, int kind, const char *page)
{
	int err;

	mutex_lock(&rules_lock);
	err = nq_tos_parse(page, &to_rule(item)->marks.tos[kind]);
	mutex_unlock(&rules_lock);
	return err;
}

NQ_INDEXED_ATTR(rule_, tos, nqh_mark, NVMEQOS_QUEUE_IO);
NQ_INDEXED_ATTR(rule_, admin_tos, nqh_mark, NVMEQOS_QUEUE_ADMIN);
NQ_INDEXED_ATTR(rule_, read_tos, nqh_mark, NVMEQOS_QUEUE_READ);
NQ_INDEXED_ATTR(rule_, poll_tos, nqh_mark, NVMEQOS_QUEUE_POLL);

static struct configfs_attribute *rule_attrs[] = {
	&rule_attr_subsysnqn,
	&rule_attr_traddr,
	&rule_attr_tos,
	&rule_attr_admin_tos,
	&rule_attr_read_tos,
	&rule_attr_poll_tos,
	NULL
};

static void nqh_rule_release(struct config_item *item)
{
	kfree(to_rule(item));
}

static struct configfs_item_operations rule_ops = {
	.release	= nqh_rule_release,
};

static const struct config_item_type rule_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &rule_ops,
	.ct_attrs	= rule_attrs,
};

static struct config_item *nqh_rule_make(struct config_group *parent, const char *name)
{
	struct nqh_rule *rule;

	if (strlen(name) > NQ_NAME_MAX)
		return ERR_PTR(-ENAMETOOLONG);

	rule = kzalloc(sizeof(*rule), GFP_KERNEL);
	if (!rule)
		return ERR_PTR(-ENOMEM);
	nqh_marks_clear(&rule->marks);
	config_item_init_type_name(&rule->item, name, &rule_type);
	if (!config_item_name(&rule->item)) {
		config_item_put(&rule->item);
		return ERR_PTR(-ENOMEM);
	}

	mutex_lock(&rules_lock);
	list_add_tail(&rule->entry, &rules);
	mutex_unlock(&rules_lock);
	return &rule->item;
}

static void nqh_rule_drop(struct config_group *parent, struct config_item *item)
{
	mutex_lock(&rules_lock);
	list_del(&to_rule(item)->entry);
	mutex_unlock(&rules_lock);
	config_item_put(item);
}

static struct configfs_group_operations rules_ops = {
	.make_item	= nqh_rule_make,
	.drop_item	= nqh_rule_drop,
};

static const struct config_item_type rules_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &rules_ops,
};

static struct configfs_subsystem root;
static struct config_group rules_group;

int nqh_rules_init(void)
{
	static const struct config_item_type root_type = { .ct_owner = THIS_MODULE };

	nq_config_root_init(&root, &root_type);
	config_group_init_type_name(&rules_group, "rules", &rules_type);
	configfs_add_default_group(&rules_group, &root.su_group);
	return configfs_register_subsystem(&root);
}

void nqh_rules_exit(void)
{
	configfs_unregister_subsystem(&root);
}
