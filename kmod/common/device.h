/* SPDX-License-Identifier: GPL-2.0 */
/* Delays the removal of an RDMA device until the objects created on it are destroyed. */
#ifndef NVMEQOS_DEVICE_H
#define NVMEQOS_DEVICE_H

#include <rdma/rdma_cm.h>

#include "sizing.h"

/**
 * struct nq_device_ref - one user's reference to a device
 * @entry: on the list of all references
 * @device: the device, or NULL while no reference is held
 * @on_removal: asks the user to put the reference soon, because the device is being
 *	removed or the module unloaded. It must not sleep, and must not put the reference
 *	itself.
 */
struct nq_device_ref {
	struct list_head entry;
	struct ib_device *device;
	void (*on_removal)(struct nq_device_ref *dev_ref);
};

int nq_device_get(struct nq_device_ref *dev_ref, struct ib_device *device,
		  void (*on_removal)(struct nq_device_ref *dev_ref));
void nq_device_put(struct nq_device_ref *dev_ref);
void nq_device_caps(struct rdma_cm_id *id, struct nq_device_caps *caps);

static inline bool nq_device_has_pi(struct ib_device *device)
{
	return IS_ENABLED(CONFIG_BLK_DEV_INTEGRITY) &&
	       (device->attrs.kernel_cap_flags & IBK_INTEGRITY_HANDOVER);
}

/* A small array that stays mapped for DMA as long as its queue lives. */
struct nq_dma_area {
	void *cpu;
	u64 dma;
	size_t bytes;
	enum dma_data_direction dir;
};

int nq_dma_area_alloc(struct ib_device *device, struct nq_dma_area *area,
		      size_t bytes, enum dma_data_direction dir);
void nq_dma_area_free(struct ib_device *device, struct nq_dma_area *area);

/* Syncs a scatterlist that is mapped DMA_TO_DEVICE, for the device or for the CPU. */
static inline void nq_dma_sync_outgoing(struct ib_device *device, struct scatterlist *sg,
					int entries, bool for_device)
{
	if (ib_uses_virt_dma(device))
		return;

	if (for_device)
		dma_sync_sg_for_device(device->dma_device, sg, entries, DMA_TO_DEVICE);
	else
		dma_sync_sg_for_cpu(device->dma_device, sg, entries, DMA_TO_DEVICE);
}

int nq_devices_init(void);
void nq_devices_exit(void);

#endif /* NVMEQOS_DEVICE_H */
