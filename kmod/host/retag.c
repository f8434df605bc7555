// SPDX-License-Identifier: GPL-2.0
/*
 * /sys/class/nvme/nvmeN/tos. A connected QP's mark cannot change, so writing
 * the file resets the controller. I/O is frozen meanwhile, since requests that
 * may not be retried would fail in a reset.
 */
#include "host.h"

static ssize_t tos_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	struct nqh_ctrl *ctrl = to_nqh_ctrl(dev_get_drvdata(dev));

	return sysfs_emit(buf, "%d\n", READ_ONCE(ctrl->marks.tos[NVMEQOS_QUEUE_IO]));
}

static int nqh_reset_with_tos(struct nqh_ctrl *ctrl, int tos)
{
	struct nqh_retag retag = { .tos = tos, .result = -EBUSY };

	/* Winning this makes the next run of reset_work ours. */
	if (!nvme_change_ctrl_state(&ctrl->nvme, NVME_CTRL_RESETTING))
		return -EBUSY;

	init_completion(&retag.done);
	xchg(&ctrl->retag, &retag);
	if (nvme_try_sched_reset(&ctrl->nvme) && xchg(&ctrl->retag, NULL))
		return -EBUSY;

	wait_for_completion(&retag.done);
	return retag.result > 0 ? -EIO : retag.result;
}

static int nqh_retag(struct nqh_ctrl *ctrl, int tos)
{
	struct nvme_ctrl *nvme = &ctrl->nvme;
	int err = -EBUSY;

	/* Keeps the set of namespaces the same from the freeze to the thaw. */
	if (mutex_lock_killable(&nvme->scan_lock))
		return -EINTR;

	if (nvme_ctrl_state(nvme) == NVME_CTRL_LIVE) {
		nvme_start_freeze(nvme);
		if (nvme_wait_freeze_timeout(nvme, NVME_IO_TIMEOUT) > 0)
			err = nqh_reset_with_tos(ctrl, tos);
		nvme_unfreeze(nvme);
	}
	mutex_unlock(&nvme->scan_lock);
	return err;
}

static ssize_t tos_store(struct device *dev, struct device_attribute *attr,
			 const char *buf, size_t len)
{
	struct nqh_ctrl *ctrl = to_nqh_ctrl(dev_get_drvdata(dev));
	int tos, err;

	err = nq_tos_parse(buf, &tos);
	if (err)
		return err;

	if (!mutex_trylock(&ctrl->retag_lock))
		return -EBUSY;
	err = nvme_ctrl_state(&ctrl->nvme) == NVME_CTRL_LIVE ? nqh_retag(ctrl, tos) : -EBUSY;
	mutex_unlock(&ctrl->retag_lock);
	return err ?: len;
}
static DEVICE_ATTR_RW(tos);

static struct attribute *nqh_ctrl_attrs[] = {
	&dev_attr_tos.attr,
	NULL
};

static const struct attribute_group nqh_ctrl_attr_group = {
	.attrs = nqh_ctrl_attrs,
};

const struct attribute_group *nqh_ctrl_attr_groups[] = {
	&nvme_dev_attrs_group,
	&nqh_ctrl_attr_group,
	NULL
};
