// SPDX-License-Identifier: GPL-2.0
/* Our files in /sys/class/nvme/nvmeN. */
#include "host.h"

static ssize_t tos_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct nqh_ctrl *ctrl = to_nqh_ctrl(dev_get_drvdata(dev));

	return sysfs_emit(buf, "%d\n", READ_ONCE(ctrl->marks.tos[NVMEQOS_QUEUE_IO]));
}

static ssize_t tos_store(struct device *dev, struct device_attribute *attr,
			 const char *buf, size_t len)
{
	struct nqh_ctrl *ctrl = to_nqh_ctrl(dev_get_drvdata(dev));
	int tos, err;

	err = nq_tos_parse(buf, &tos);
	if (err)
		return err;

	if (!mutex_trylock(&ctrl->tos_change_lock))
		return -EBUSY;
	err = nvme_ctrl_state(&ctrl->nvme) == NVME_CTRL_LIVE ? nqh_change_tos(ctrl, tos) : -EBUSY;
	mutex_unlock(&ctrl->tos_change_lock);
	return err ?: len;
}
static DEVICE_ATTR_RW(tos);

static ssize_t idle_tag_shortages_show(struct device *dev, struct device_attribute *attr,
				       char *buf)
{
	struct nqh_ctrl *ctrl = to_nqh_ctrl(dev_get_drvdata(dev));

	return sysfs_emit(buf, "%lu\n", atomic_long_read(&ctrl->idle_tag_shortages));
}
static DEVICE_ATTR_RO(idle_tag_shortages);

static struct attribute *nqh_ctrl_attrs[] = {
	&dev_attr_tos.attr,
	&dev_attr_idle_tag_shortages.attr,
	NULL
};

static const struct attribute_group nqh_ctrl_attr_group = {
	.attrs = nqh_ctrl_attrs,
};

const struct attribute_group *nqh_ctrl_attr_groups[] = {
	&nvme_dev_attrs_group,
	&nqh_ctrl_attr_group,
	NQ_IF(DIAG, &nvme_dev_diag_attrs_group)
	NULL
};
