// SPDX-License-Identifier: GPL-2.0
/* Looks up the settings from a port's configfs directory by port id. */
#include "target.h"

DEFINE_MUTEX(nqt_settings_lock);	/* see target.h */
LIST_HEAD(nqt_all_settings);

struct nqt_port_marks nqt_port_marks(u16 portid)
{
	struct nqt_port_marks marks = NQT_DEFAULT_MARKS;
	struct nqt_port_settings *settings;

	mutex_lock(&nqt_settings_lock);
	list_for_each_entry(settings, &nqt_all_settings, entry)
		if (settings->portid == portid)
			marks = settings->marks;
	mutex_unlock(&nqt_settings_lock);
	return marks;
}

void nqt_port_group(u16 portid, struct sockaddr_storage *group)
{
	struct nqt_port_settings *settings;

	memset(group, 0, sizeof(*group));
	mutex_lock(&nqt_settings_lock);
	list_for_each_entry(settings, &nqt_all_settings, entry)
		if (settings->portid == portid)
			*group = settings->group;
	mutex_unlock(&nqt_settings_lock);
}
