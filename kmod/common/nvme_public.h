/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The installed kernel headers that the NVMe core's private declarations and the probes
 * of compat.h depend on. In declarations generated from BTF, a member becomes an array
 * of bytes if none of these headers defines its type.
 */
#ifndef NVMEQOS_NVME_PUBLIC_H
#define NVMEQOS_NVME_PUBLIC_H

#include <linux/blk-integrity.h>
#include <linux/blk-mq.h>
#include <linux/cdev.h>
#include <linux/configfs.h>
#include <linux/dma-direction.h>
#include <linux/hrtimer.h>
#include <linux/in.h>
#include <linux/inet.h>
#include <linux/module.h>
#include <linux/nvme.h>
#include <linux/nvme-rdma.h>
#include <linux/t10-pi.h>
#include <linux/workqueue.h>

#endif /* NVMEQOS_NVME_PUBLIC_H */
