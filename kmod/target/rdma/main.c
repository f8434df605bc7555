// SPDX-License-Identifier: GPL-2.0
/* The module, and the RDMA transport that it offers to nvmet. */
#include <linux/module.h>

#include "announce.h"
#include "target.h"
#include "../../common/config.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* MDTS values: the largest transfer, as a power of two of 4 KiB pages. */
#define NQT_MDTS		ilog2(NQ_MAX_PAGES)
#define NQT_MDTS_PI		5	/* any signature MR can map this much */

static struct configfs_subsystem config_root;

static u8 nqt_mdts(const struct nvmet_ctrl *ctrl)
{
	return ctrl->pi_support ? NQT_MDTS_PI : NQT_MDTS;
}

static u16 nqt_max_queue_size(const struct nvmet_ctrl *ctrl)
{
	return ctrl->pi_support ? NVME_RDMA_MAX_METADATA_QUEUE_SIZE : NVME_RDMA_MAX_QUEUE_SIZE;
}

static ssize_t __maybe_unused nqt_host_address(struct nvmet_ctrl *ctrl, char *text,
					       size_t size)
{
	struct nvmet_sq *admin = READ_ONCE(ctrl->sqs[0]);

	if (!admin)
		return -ENOTCONN;
	return snprintf(text, size, "%pISc", &to_nqt_queue(admin)->peer);
}

static const struct nvmet_fabrics_ops nqt_fabrics_ops = {
	.owner			= THIS_MODULE,
	.type			= NVMF_TRTYPE_RDMA,
	.flags			= NVMF_KEYED_SGLS | NVMF_METADATA_SUPPORTED,
	.msdbd			= 1,	/* one SGL descriptor in a capsule */
	.get_max_queue_size	= nqt_max_queue_size,
	.get_mdts		= nqt_mdts,
	.add_port		= nqt_port_add,
	.remove_port		= nqt_port_remove,
	.disc_traddr		= nqt_port_discovery_address,
	.install_queue		= nqt_queue_install,
	.delete_ctrl		= nqt_close_ctrl_queues,
	.queue_response		= nqt_send_response,
	NQ_IF(HOST_TRADDR_OP, .host_traddr = nqt_host_address)
};

static ssize_t root_disconnect_store(struct config_item *item, const char *page, size_t len)
{
	char hostnqn[NVMF_NQN_SIZE + 1];
	int err = nq_config_line(page, len, hostnqn, sizeof(hostnqn));

	if (err)
		return err;
	return *hostnqn && nqt_close_host_queues(hostnqn) ? len : -ENOENT;
}
CONFIGFS_ATTR_WO(root_, disconnect);

static struct configfs_attribute *root_attrs[] = {
	&root_attr_disconnect,
	NULL
};

static const struct config_item_type root_type = {
	.ct_owner	= THIS_MODULE,
	.ct_attrs	= root_attrs,
};

static int __init nqt_init(void)
{
	int err = nqt_workqueues_init() ?: nq_devices_init();

	if (err)
		goto no_devices;
	err = nq_netlink_init(NVMEQOS_GENL_TARGET);
	if (err)
		goto no_netlink;
	err = nqos_init(nqt_quick_wq);
	if (err)
		goto no_qos;
	err = nqos_netlink_init();
	if (err)
		goto no_flows;

	nq_config_root_init(&config_root, &root_type);
	nqt_ports_config_init(&config_root.su_group);
	nqos_classes_config_init(&config_root.su_group);
	nqos_pools_config_init(&config_root.su_group);
	err = configfs_register_subsystem(&config_root);
	if (err)
		goto no_config;

	nqt_transport = &nqt_fabrics_ops;
	err = nvmet_register_transport(&nqt_fabrics_ops);
	if (!err)
		return 0;
	pr_err(KBUILD_MODNAME ": nvmet already has an RDMA transport; unload nvmet-rdma first\n");

	configfs_unregister_subsystem(&config_root);
no_config:
	nqos_netlink_exit();
no_flows:
	nqos_exit();
no_qos:
	nq_netlink_exit();
no_netlink:
	nq_devices_exit();
no_devices:
	nqt_workqueues_exit();
	return err;
}
module_init(nqt_init);

static void __exit nqt_exit(void)
{
	nvmet_unregister_transport(&nqt_fabrics_ops);
	/* An enabled port pins the module, so all are removed and this waits for their queues. */
	flush_workqueue(nvmet_wq);
	nqt_announce_exit();

	configfs_unregister_subsystem(&config_root);
	nqos_netlink_exit();
	nqos_exit();
	nq_netlink_exit();
	nq_devices_exit();
	nqt_workqueues_exit();
}
module_exit(nqt_exit);

MODULE_DESCRIPTION("NVMe over RDMA target transport with quality of service");
MODULE_LICENSE("GPL");
