/* SPDX-License-Identifier: GPL-2.0 */
/* What the two modules' configfs trees have in common. */
#ifndef NVMEQOS_CONFIG_H
#define NVMEQOS_CONFIG_H

#include <linux/configfs.h>
#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/string.h>

#define NQ_NAME_MAX	63	/* the longest name of a class or a rule */

/*
 * Defines one of several attributes that share @fn##_show() and @fn##_store(), which
 * tell them apart by @index.
 */
#define NQ_INDEXED_ATTR(prefix, name, fn, index)				\
static const int prefix##name##_index = (index);				\
static ssize_t prefix##name##_show(struct config_item *item, char *page)	\
{										\
	return fn##_show(item, prefix##name##_index, page);			\
}										\
static ssize_t prefix##name##_store(struct config_item *item,			\
				    const char *page, size_t len)		\
{										\
	return fn##_store(item, prefix##name##_index, page) ?: len;		\
}										\
CONFIGFS_ATTR(prefix, name)

/* Copies a single line from a configfs write, without its trailing white space. */
static inline int nq_config_line(const char *page, size_t len, char *line, size_t size)
{
	while (len && isspace(page[len - 1]))
		len--;
	if (len >= size)
		return -ERANGE;
	if (memchr(page, '\n', len) || memchr(page, '\0', len))
		return -EINVAL;

	memcpy(line, page, len);
	line[len] = '\0';
	return 0;
}

/* Initialises the top directory, which is named after the module. */
static inline void nq_config_root_init(struct configfs_subsystem *root,
				       const struct config_item_type *type)
{
	config_group_init_type_name(&root->su_group, KBUILD_MODNAME, type);
	mutex_init(&root->su_mutex);
}

#endif /* NVMEQOS_CONFIG_H */
