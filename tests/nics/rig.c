// SPDX-License-Identifier: GPL-2.0
/*
 * Takes over a software RDMA device between its creation and its first user.
 *
 * rxe and siw take a DMA address for a kernel address. So the DMA device sees
 * memory at the addresses of the kernel's direct map, and the stock driver then
 * reads and writes what a NIC would: the bounce buffer, if there is one.
 */
#include <linux/dma-direct.h>
#include <linux/module.h>
#include <linux/platform_device.h>

#include "rig.h"

static char *nic = "mlx5";
module_param(nic, charp, 0444);
MODULE_PARM_DESC(nic, "The RDMA driver whose limits apply (default: mlx5)");

static bool dma = true;
module_param(dma, bool, 0444);
MODULE_PARM_DESC(dma, "Map memory through the DMA API (default: yes)");

static const struct rig_profile *profile;
static struct platform_driver driver;
static struct platform_device *function;
static struct ib_device *taken;

static int rig_take(struct device *dev)
{
	struct ib_device *device = container_of(dev, struct ib_core_device, dev)->owner;

	/* A device that has a reference has users, and their mappings, already. */
	if (taken || refcount_read(&device->refcount))
		return 0;

	__module_get(THIS_MODULE);
	taken = device;
	if (dma)
		device->dma_device = &function->dev;
	rig_apply_profile(device, profile);
	WARN_ON(sysfs_create_link(&dev->kobj, &function->dev.kobj, "device"));
	return 0;
}

static void rig_let_go(struct device *dev)
{
	if (!taken || dev != &taken->dev)
		return;

	taken = NULL;
	module_put(THIS_MODULE);
}

static struct class_interface watcher = {
	.add_dev	= rig_take,
	.remove_dev	= rig_let_go,
};

/* The core does not export its class, but every new device points to it. */
static int rig_watch(void)
{
	struct sample {
		struct ib_device device;
	} *sample = ib_alloc_device(sample, device);

	if (!sample)
		return -ENOMEM;
	watcher.class = sample->device.dev.class;
	ib_dealloc_device(&sample->device);
	return class_interface_register(&watcher);
}

static int rig_set_up_dma(struct device *dev)
{
	const struct bus_dma_region ranges[2] = {
		{ .dma_start = PAGE_OFFSET, .size = BIT_ULL(40) }
	};

	/* The device frees it. */
	dev->dma_range_map = kmemdup(ranges, sizeof(ranges), GFP_KERNEL);
	if (!dev->dma_range_map)
		return -ENOMEM;
	dma_set_max_seg_size(dev, UINT_MAX);
	return dma_coerce_mask_and_coherent(dev, DMA_BIT_MASK(64));
}

static int __init rig_init(void)
{
	int err;

	profile = rig_find_profile(nic);
	if (!profile)
		return -EINVAL;

	/* The tool tells vendors apart by the driver that a device is bound to. */
	driver.driver.name = profile->driver;
	err = platform_driver_register(&driver);
	if (err)
		return err;

	function = platform_device_register_simple(profile->driver, PLATFORM_DEVID_NONE, NULL, 0);
	err = PTR_ERR_OR_ZERO(function);
	if (err)
		goto no_function;

	err = rig_set_up_dma(&function->dev) ?: rig_watch();
	if (!err)
		return 0;

	platform_device_unregister(function);
no_function:
	platform_driver_unregister(&driver);
	return err;
}
module_init(rig_init);

static void __exit rig_exit(void)
{
	class_interface_unregister(&watcher);
	platform_device_unregister(function);
	platform_driver_unregister(&driver);
}
module_exit(rig_exit);

MODULE_DESCRIPTION("Gives a software RDMA device the DMA and the limits of a NIC");
MODULE_LICENSE("GPL");
