/* SPDX-License-Identifier: GPL-2.0 */
/* What the directories of classes and of pools have in common. */
#ifndef NVMEQOS_QOS_CONFIGFS_H
#define NVMEQOS_QOS_CONFIGFS_H

#include "../../common/config.h"
#include "index.h"

#define NQOS_DESCRIPTION_SIZE	256

/* A directory of listings, such as a class's hosts. */
struct nqos_list_config {
	struct config_group group;
	enum nqos_kind kind;
	void *owner;			/* the class or pool */
};

void nqos_list_config_init(struct nqos_list_config *list, struct config_group *parent,
			   const char *name, enum nqos_kind kind, void *owner);
ssize_t nqos_description_show(const char *description, char *page);
ssize_t nqos_description_store(char *description, const char *page, size_t len);

#endif /* NVMEQOS_QOS_CONFIGFS_H */
