// SPDX-License-Identifier: GPL-2.0
/* The hosts, subsystems and namespaces of a class, the disks of a pool, and descriptions. */
#include <linux/slab.h>

#include "configfs.h"
#include "match.h"

struct nqos_listing_config {
	struct config_item item;
	struct nqos_listing listing;
};

static struct nqos_listing_config *to_config(struct config_item *item)
{
	return container_of(item, struct nqos_listing_config, item);
}

static ssize_t listing_leaving_show(struct config_item *item, char *page)
{
	return sprintf(page, "%d\n", READ_ONCE(to_config(item)->listing.leaving));
}

static ssize_t listing_leaving_store(struct config_item *item, const char *page, size_t len)
{
	bool leaving;

	if (kstrtobool(page, &leaving))
		return -EINVAL;

	mutex_lock(&nqos_lock);
	WRITE_ONCE(to_config(item)->listing.leaving, leaving);
	mutex_unlock(&nqos_lock);
	return len;
}
CONFIGFS_ATTR(listing_, leaving);

static struct configfs_attribute *listing_attrs[] = {
	&listing_attr_leaving,
	NULL
};

static void nqos_listing_release(struct config_item *item)
{
	kfree(to_config(item));
}

static struct configfs_item_operations listing_ops = {
	.release	= nqos_listing_release,
};

static const struct config_item_type listing_type = {
	.ct_owner	= THIS_MODULE,
	.ct_item_ops	= &listing_ops,
	.ct_attrs	= listing_attrs,
};

/* Parses and skips "<nsid>@" in *@name. Leading zeros are rejected, to keep names unique. */
static int nqos_parse_nsid(const char **name, u32 *nsid)
{
	size_t digits = strspn(*name, "0123456789");
	char number[sizeof("4294967295")];

	if ((*name)[digits] != '@' || !(*name)[digits + 1] || **name == '0' ||
	    digits >= sizeof(number))
		return -EINVAL;

	strscpy(number, *name, digits + 1);
	*name += digits + 1;
	return kstrtou32(number, 10, nsid) || *nsid == U32_MAX ? -EINVAL : 0;
}

static int nqos_list_add(struct nqos_list_config *list, struct nqos_listing *listing,
			 const char *name)
{
	u32 nsid = 0;
	int err;

	/* The default class gets all commands that match no other, so it lists nothing. */
	if (list->owner == nqos_default_class)
		return -EINVAL;
	if (list->kind == NQOS_LISTED_NAMESPACE && nqos_parse_nsid(&name, &nsid))
		return -EINVAL;
	if (list->kind == NQOS_LISTED_DISK && strlen(name) >= NQOS_NAME_SIZE)
		return -ENAMETOOLONG;

	mutex_lock(&nqos_lock);
	err = nqos_listing_add(listing, list->owner, list->kind, name, nsid);
	if (!err && list->kind != NQOS_LISTED_DISK)
		nqos_match_count_listing(list->owner, list->kind, 1);
	mutex_unlock(&nqos_lock);
	return err;
}

static struct config_item *nqos_listing_make(struct config_group *group, const char *name)
{
	struct nqos_listing_config *config = kzalloc(sizeof(*config), GFP_KERNEL);
	int err;

	if (!config)
		return ERR_PTR(-ENOMEM);

	err = nqos_list_add(container_of(group, struct nqos_list_config, group), &config->listing,
			    name);
	if (err) {
		kfree(config);
		return ERR_PTR(err);
	}
	config_item_init_type_name(&config->item, name, &listing_type);
	return &config->item;
}

static void nqos_listing_drop(struct config_group *group, struct config_item *item)
{
	struct nqos_list_config *list = container_of(group, struct nqos_list_config, group);

	mutex_lock(&nqos_lock);
	nqos_listing_remove(&to_config(item)->listing);
	if (list->kind != NQOS_LISTED_DISK)
		nqos_match_count_listing(list->owner, list->kind, -1);
	mutex_unlock(&nqos_lock);
	config_item_put(item);
}

static struct configfs_group_operations list_ops = {
	.make_item	= nqos_listing_make,
	.drop_item	= nqos_listing_drop,
};

static const struct config_item_type list_type = {
	.ct_owner	= THIS_MODULE,
	.ct_group_ops	= &list_ops,
};

void nqos_list_config_init(struct nqos_list_config *list, struct config_group *parent,
			   const char *name, enum nqos_kind kind, void *owner)
{
	list->kind = kind;
	list->owner = owner;
	config_group_init_type_name(&list->group, name, &list_type);
	configfs_add_default_group(&list->group, parent);
}

ssize_t nqos_description_show(const char *description, char *page)
{
	ssize_t len;

	mutex_lock(&nqos_lock);
	len = sprintf(page, "%s\n", description);
	mutex_unlock(&nqos_lock);
	return len;
}

ssize_t nqos_description_store(char *description, const char *page, size_t len)
{
	int err;

	mutex_lock(&nqos_lock);
	err = nq_config_line(page, len, description, NQOS_DESCRIPTION_SIZE);
	mutex_unlock(&nqos_lock);
	return err ?: len;
}
