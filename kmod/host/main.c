// SPDX-License-Identifier: GPL-2.0
/* The module, and the "rdma" transport that it offers to nvme-fabrics. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inet.h>
#include <linux/module.h>

#include "host.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

/* Protects the list, to which a controller is added before its first connect. */
static DEFINE_SPINLOCK(ctrls_lock);
static LIST_HEAD(ctrls);
static DECLARE_WAIT_QUEUE_HEAD(ctrls_gone);

static int nqh_list_ctrl(struct nqh_ctrl *ctrl)
{
	struct nvmf_ctrl_options *opts = ctrl->nvme.opts;
	struct nqh_ctrl *other;
	int err = 0;

	spin_lock(&ctrls_lock);
	list_for_each_entry(other, &ctrls, entry)
		if (!opts->duplicate_connect &&
		    nvmf_ip_options_match(&other->nvme, opts))
			err = -EALREADY;
	if (!err)
		list_add_tail(&ctrl->entry, &ctrls);
	spin_unlock(&ctrls_lock);
	return err;
}

static void nqh_unlist_ctrl(struct nqh_ctrl *ctrl)
{
	spin_lock(&ctrls_lock);
	list_del_init(&ctrl->entry);
	wake_up_all(&ctrls_gone);
	spin_unlock(&ctrls_lock);
}

static void nqh_free_work(struct work_struct *work)
{
	struct nqh_ctrl *ctrl = container_of(work, struct nqh_ctrl, free_work);

	nqh_unlist_ctrl(ctrl);
	/* After a failed connect, nvme-fabrics frees the options. */
	if (test_bit(NQH_OWNS_OPTIONS, &ctrl->flags))
		nvmf_free_options(ctrl->nvme.opts);
	kfree(ctrl->queues);
	kfree(ctrl);
}

/*
 * The last reference may be put by a caller that does not pin this module. So the
 * controller is freed on nvme_delete_wq, which module unloading flushes.
 */
static void nqh_free_ctrl(struct nvme_ctrl *nvme)
{
	queue_work(nvme_delete_wq, &to_nqh_ctrl(nvme)->free_work);
}

/* One MR maps a buffer only if it has no gaps inside a page. */
static unsigned long __maybe_unused nqh_virt_boundary(struct nvme_ctrl *nvme, bool is_admin)
{
	return NVME_CTRL_PAGE_SIZE - 1;
}

static bool nqh_supports_pci_p2pdma(struct nvme_ctrl *nvme)
{
	return test_bit(NQH_P2P_DMA, &to_nqh_ctrl(nvme)->flags);
}

static const struct nvme_ctrl_ops nqh_ctrl_ops = {
	.module			= THIS_MODULE,
	.name			= "rdma",
	.flags			= NVME_F_FABRICS | NVME_F_METADATA_SUPPORTED,
	.dev_attr_groups	= nqh_ctrl_attr_groups,
	.stop_ctrl		= nqh_ctrl_stop_work,
	.delete_ctrl		= nqh_ctrl_delete,
	.free_ctrl		= nqh_free_ctrl,
	.submit_async_event	= nqh_submit_async_event,
	.get_address		= nvmf_get_address,
	.supports_pci_p2pdma	= nqh_supports_pci_p2pdma,
	.reg_read32		= nvmf_reg_read32,
	.reg_read64		= nvmf_reg_read64,
	.reg_write32		= nvmf_reg_write32,
	NQ_IF(SUBSYSTEM_RESET_OP, .subsystem_reset = nqh_ctrl_reset_subsystem)
	NQ_IF(VIRT_BOUNDARY_OP, .get_virt_boundary = nqh_virt_boundary)
};

static int nqh_parse_address(const char *option, const char *text,
			     const char *service, struct sockaddr_storage *addr)
{
	int err = inet_pton_with_scope(&init_net, AF_UNSPEC, text, service, addr);

	if (err)
		pr_err("%s=%s%s%s is not an IP address%s\n", option, text,
		       service ? ",trsvcid=" : "", service ?: "",
		       service ? " and port" : "");
	return err;
}

static int nqh_apply_options(struct nqh_ctrl *ctrl, struct nvmf_ctrl_options *opts)
{
	unsigned int cpus = num_possible_cpus();
	int err;

	/*
	 * Store the default in the options, because sysfs and the check for duplicates
	 * read them.
	 */
	if (!opts->trsvcid) {
		opts->trsvcid = kasprintf(GFP_KERNEL, "%d", NVME_RDMA_IP_PORT);
		opts->mask |= NVMF_OPT_TRSVCID;
		if (!opts->trsvcid)
			return -ENOMEM;
	}

	err = nqh_parse_address("traddr", opts->traddr, opts->trsvcid,
				&ctrl->target_addr);
	if (!err && opts->host_traddr)
		err = nqh_parse_address("host_traddr", opts->host_traddr, NULL,
					&ctrl->host_addr);
	if (err)
		return err;

	ctrl->requested_tos = opts->tos;
	ctrl->max_queues = 1 + min(opts->nr_io_queues, cpus) +
			   min(opts->nr_write_queues, cpus) +
			   min(opts->nr_poll_queues, cpus);
	ctrl->nvme.opts = opts;
	ctrl->nvme.kato = opts->kato;
	ctrl->nvme.sqsize = opts->queue_size - 1;
	ctrl->nvme.queue_count = ctrl->max_queues;

	ctrl->queues = kcalloc(ctrl->max_queues, sizeof(*ctrl->queues), GFP_KERNEL);
	return ctrl->queues ? 0 : -ENOMEM;
}

static struct nvme_ctrl *nqh_create_ctrl(struct device *parent,
					 struct nvmf_ctrl_options *opts)
{
	struct nqh_ctrl *ctrl = kzalloc(sizeof(*ctrl), GFP_KERNEL);
	int err;

	if (!ctrl)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&ctrl->entry);
	INIT_WORK(&ctrl->free_work, nqh_free_work);

	err = nqh_apply_options(ctrl, opts) ?: nqh_list_ctrl(ctrl);
	if (!err) {
		nqh_ctrl_init(ctrl);
		err = nvme_init_ctrl(&ctrl->nvme, parent, &nqh_ctrl_ops, 0);
	}
	if (err) {
		nqh_free_work(&ctrl->free_work);
		return ERR_PTR(err);
	}

	err = nvme_add_ctrl(&ctrl->nvme);
	if (!err) {
		err = nqh_ctrl_start(ctrl);
		if (!err)
			return &ctrl->nvme;
		nvme_uninit_ctrl(&ctrl->nvme);
	}
	/*
	 * Unlist it now: other references may outlive this put, but the options are
	 * about to be freed.
	 */
	nqh_unlist_ctrl(ctrl);
	nvme_put_ctrl(&ctrl->nvme);
	return ERR_PTR(err < 0 ? err : -EIO);
}

static struct nvmf_transport_ops nqh_transport = {
	.module		= THIS_MODULE,
	.name		= "rdma",
	.create_ctrl	= nqh_create_ctrl,
	.required_opts	= NVMF_OPT_TRADDR,
	.allowed_opts	= NVMF_OPT_TOS | NVMF_OPT_TRSVCID | NVMF_OPT_HOST_TRADDR |
			  NVMF_OPT_NR_WRITE_QUEUES | NVMF_OPT_NR_POLL_QUEUES |
			  NVMF_OPT_CTRL_LOSS_TMO | NVMF_OPT_RECONNECT_DELAY,
};

/* Starts deleting every controller. Returns true when none is left. */
static bool nqh_delete_all(void)
{
	struct nqh_ctrl *ctrl;
	bool none;

	spin_lock(&ctrls_lock);
	list_for_each_entry(ctrl, &ctrls, entry)
		nvme_delete_ctrl(&ctrl->nvme);
	none = list_empty(&ctrls);
	spin_unlock(&ctrls_lock);
	return none;
}

static int __init nqh_init(void)
{
	int err;

	nqh_connect_wq = alloc_workqueue("nvmeqos-connect", WQ_UNBOUND | WQ_MEM_RECLAIM, 0);
	if (!nqh_connect_wq)
		return -ENOMEM;
	err = nq_devices_init();
	if (err)
		goto no_devices;
	err = nq_netlink_init(NVMEQOS_GENL_HOST);
	if (err)
		goto no_netlink;
	err = nqh_rules_init();
	if (err)
		goto no_rules;
	err = nvmf_register_transport(&nqh_transport);
	if (!err)
		return 0;

	nqh_rules_exit();
no_rules:
	nq_netlink_exit();
no_netlink:
	nq_devices_exit();
no_devices:
	destroy_workqueue(nqh_connect_wq);
	return err;
}
module_init(nqh_init);

static void __exit nqh_exit(void)
{
	nvmf_unregister_transport(&nqh_transport);
	wait_event(ctrls_gone, nqh_delete_all());
	flush_workqueue(nvme_delete_wq);

	nqh_rules_exit();
	nq_netlink_exit();
	nq_devices_exit();
	destroy_workqueue(nqh_connect_wq);
}
module_exit(nqh_exit);

MODULE_DESCRIPTION("NVMe over RDMA host transport with quality of service");
MODULE_LICENSE("GPL");
