// SPDX-License-Identifier: GPL-2.0
/* The module, and the RDMA transport that it offers to nvmet. */
#include <linux/module.h>

#include "announce.h"
#include "class.h"
#include "sched.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Transfer limits, as a power of two of 4 KiB pages. */
#define NQT_MDTS		ilog2(NQ_MAX_PAGES)
#define NQT_MDTS_PROTECTED	5	/* what one signature MR is sure to map */

struct workqueue_struct *nqt_disk_wq;
struct workqueue_struct *nqt_quick_wq;
struct workqueue_struct *nqt_stop_wq;
struct workqueue_struct *nqt_close_wq;
static struct configfs_subsystem config_root;

static u8 nqt_mdts(const struct nvmet_ctrl *ctrl)
{
	return ctrl->pi_support ? NQT_MDTS_PROTECTED : NQT_MDTS;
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

const struct nvmet_fabrics_ops nqt_fabrics_ops = {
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

/*
 * The first two are per CPU and of high priority. CQs are polled in softirq
 * context, so work that a handler queues runs as soon as that round of polling
 * is over, which is what gathers commands and responses into batches.
 */
static int nqt_workqueues_init(void)
{
	unsigned int per_cpu = WQ_PERCPU | WQ_HIGHPRI | WQ_MEM_RECLAIM;
	unsigned int unbound = WQ_UNBOUND | WQ_MEM_RECLAIM;

	nqt_disk_wq = alloc_workqueue("nvmeqos-disk", per_cpu, WQ_MAX_ACTIVE);
	nqt_quick_wq = alloc_workqueue("nvmeqos-quick", per_cpu, WQ_MAX_ACTIVE);
	nqt_stop_wq = alloc_workqueue("nvmeqos-stop", unbound, 0);
	nqt_close_wq = alloc_workqueue("nvmeqos-close", unbound, WQ_MAX_ACTIVE);
	return nqt_disk_wq && nqt_quick_wq && nqt_stop_wq && nqt_close_wq ? 0 : -ENOMEM;
}

static void nqt_workqueues_exit(void)
{
	struct workqueue_struct *all[] = { nqt_close_wq, nqt_stop_wq, nqt_disk_wq, nqt_quick_wq };

	for (int i = 0; i < ARRAY_SIZE(all); i++)
		if (all[i])
			destroy_workqueue(all[i]);
}

static int __init nqt_init(void)
{
	int err = nqt_workqueues_init() ?: nq_devices_init();

	if (err)
		goto no_devices;
	err = nq_netlink_init(NVMEQOS_GENL_TARGET);
	if (err)
		goto no_netlink;
	err = nqt_classes_init();
	if (err)
		goto no_classes;

	nq_config_root_init(&config_root);
	nqt_ports_config_init(&config_root.su_group);
	nqt_classes_config_init(&config_root.su_group);
	err = configfs_register_subsystem(&config_root);
	if (err)
		goto no_config;

	err = nvmet_register_transport(&nqt_fabrics_ops);
	if (!err)
		return 0;
	pr_err(KBUILD_MODNAME ": nvmet already has an RDMA transport; unload nvmet-rdma first\n");

	configfs_unregister_subsystem(&config_root);
no_config:
	nqt_classes_exit();
no_classes:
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
	/* A live port pins the module, so this waits for every queue to close. */
	flush_workqueue(nvmet_wq);
	nqt_announce_exit();

	configfs_unregister_subsystem(&config_root);
	nqt_shares_exit();
	nqt_classes_exit();
	nq_netlink_exit();
	nq_devices_exit();
	nqt_workqueues_exit();
}
module_exit(nqt_exit);

MODULE_DESCRIPTION("NVMe over RDMA target transport with quality of service");
MODULE_LICENSE("GPL");
