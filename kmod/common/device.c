// SPDX-License-Identifier: GPL-2.0
/*
 * References to RDMA devices. A CM id also pins its device, but it must be destroyed
 * before the QP, the CQ and the PD, so it cannot protect them.
 */
#include <linux/slab.h>
#include <rdma/rw.h>

#include "device.h"

/* Protects the list. A device's client data becomes NULL when its removal starts. */
static DEFINE_SPINLOCK(refs_lock);
static LIST_HEAD(refs);
static DECLARE_WAIT_QUEUE_HEAD(refs_released);
static struct ib_client client;

static int nq_device_add(struct ib_device *device)
{
	ib_set_client_data(device, &client, device);
	return 0;
}

static bool nq_device_in_use(struct ib_device *device)
{
	struct nq_device_ref *dev_ref;
	bool in_use = false;

	spin_lock(&refs_lock);
	list_for_each_entry(dev_ref, &refs, entry)
		in_use |= dev_ref->device == device;
	spin_unlock(&refs_lock);
	return in_use;
}

static void nq_device_remove(struct ib_device *device, void *client_data)
{
	struct nq_device_ref *dev_ref;

	ib_set_client_data(device, &client, NULL);

	spin_lock(&refs_lock);
	list_for_each_entry(dev_ref, &refs, entry)
		if (dev_ref->device == device)
			dev_ref->on_removal(dev_ref);
	spin_unlock(&refs_lock);

	wait_event(refs_released, !nq_device_in_use(device));
}

static struct ib_client client = {
	.name	= KBUILD_MODNAME,
	.add	= nq_device_add,
	.remove	= nq_device_remove,
};

/* The caller must keep @device from being removed during the call, for example with a CM id. */
int nq_device_get(struct nq_device_ref *dev_ref, struct ib_device *device,
		  void (*on_removal)(struct nq_device_ref *dev_ref))
{
	int err = -ENODEV;

	spin_lock(&refs_lock);
	if (ib_get_client_data(device, &client)) {
		dev_ref->device = device;
		dev_ref->on_removal = on_removal;
		list_add(&dev_ref->entry, &refs);
		err = 0;
	}
	spin_unlock(&refs_lock);
	return err;
}

void nq_device_put(struct nq_device_ref *dev_ref)
{
	if (!dev_ref->device)
		return;

	spin_lock(&refs_lock);
	list_del(&dev_ref->entry);
	dev_ref->device = NULL;
	wake_up_all(&refs_released);
	spin_unlock(&refs_lock);
}

/* ib_core's parameter force_mr is not exported, but it changes rdma_rw_mr_factor()'s result. */
static bool nq_mrs_are_forced(struct rdma_cm_id *id)
{
	const struct ib_device_attr *attrs = &id->device->attrs;

	return attrs->max_sge_rd && attrs->max_fast_reg_page_list_len &&
	       rdma_rw_mr_factor(id->device, id->port_num, NQ_MAX_PAGES) !=
	       DIV_ROUND_UP(NQ_MAX_PAGES, attrs->max_sge_rd);
}

void nq_device_caps(struct rdma_cm_id *id, struct nq_device_caps *caps)
{
	const struct ib_device_attr *attrs = &id->device->attrs;

	*caps = (struct nq_device_caps) {
		.max_qp_wr = attrs->max_qp_wr,
		.max_send_sge = attrs->max_send_sge,
		.max_read_sge = attrs->max_sge_rd,
		.max_mr_pages = attrs->max_fast_reg_page_list_len,
		.page_size = PAGE_SIZE,
		.reads_need_mrs = rdma_protocol_iwarp(id->device, id->port_num),
		.reads_prefer_mrs = attrs->max_sgl_rd || nq_mrs_are_forced(id),
	};
}

int nq_dma_area_alloc(struct ib_device *device, struct nq_dma_area *area,
		      size_t bytes, enum dma_data_direction dir)
{
	void *cpu = kzalloc_node(bytes, GFP_KERNEL, ibdev_to_node(device));
	u64 dma;

	if (!cpu)
		return -ENOMEM;

	dma = ib_dma_map_single(device, cpu, bytes, dir);
	if (ib_dma_mapping_error(device, dma)) {
		kfree(cpu);
		return -ENOMEM;
	}
	*area = (struct nq_dma_area) { cpu, dma, bytes, dir };
	return 0;
}

void nq_dma_area_free(struct ib_device *device, struct nq_dma_area *area)
{
	if (!area->cpu)
		return;

	ib_dma_unmap_single(device, area->dma, area->bytes, area->dir);
	kfree(area->cpu);
	area->cpu = NULL;
}

int nq_devices_init(void)
{
	return ib_register_client(&client);
}

/* Calls on_removal() for every reference, and waits until all have been put. */
void nq_devices_exit(void)
{
	ib_unregister_client(&client);
}
