// SPDX-License-Identifier: GPL-2.0
/*
 * Shared receive queues. There is one for each combination of device, completion vector
 * and capsule size that has I/O queues. Those queues hold the references to the device.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "target.h"

static bool use_srq;
module_param(use_srq, bool, 0444);
MODULE_PARM_DESC(use_srq, "Let I/O queues share their receive buffers (default: no)");

static unsigned int srq_size = 1024;

static int nqt_set_srq_size(const char *text, const struct kernel_param *param)
{
	return param_set_uint_minmax(text, param, NQ_MAX_DEPTH, INT_MAX);
}

static const struct kernel_param_ops srq_size_param = {
	.get	= param_get_uint,
	.set	= nqt_set_srq_size,
};
module_param_cb(srq_size, &srq_size_param, &srq_size, 0644);
MODULE_PARM_DESC(srq_size, "Buffers in each shared receive queue, from 256 (default: 1024)");

struct nqt_srq {
	struct list_head entry;
	unsigned int users;
	int vector;
	struct nqt_capsules capsules;
};

/* Protects the list and the counts of users. */
static DEFINE_MUTEX(srqs_lock);
static LIST_HEAD(srqs);

struct nqt_capsules *nqt_srq_capsules(struct nqt_srq *srq)
{
	return &srq->capsules;
}

static void nqt_srq_free(struct nqt_srq *srq)
{
	if (srq->capsules.srq)
		ib_destroy_srq(srq->capsules.srq);
	nqt_capsules_free(&srq->capsules);
	if (srq->capsules.pd)
		ib_dealloc_pd(srq->capsules.pd);
	kfree(srq);
}

static int nqt_srq_create(struct nqt_capsules *set, struct ib_device *device)
{
	unsigned int count = min_t(u32, READ_ONCE(srq_size), device->attrs.max_srq_wr);
	struct ib_srq_init_attr init = {
		.srq_type = IB_SRQT_BASIC,
		.attr = { .max_wr = count, .max_sge = set->inline_bytes ? 2 : 1 },
	};
	struct ib_pd *pd = ib_alloc_pd(device, 0);
	struct ib_srq *srq;

	if (IS_ERR(pd))
		return PTR_ERR(pd);
	set->pd = pd;

	srq = ib_create_srq(pd, &init);
	if (IS_ERR(srq))
		return PTR_ERR(srq);
	set->srq = srq;

	return nqt_capsules_alloc(set, count) ?: nqt_capsules_post_all(set, NULL);
}

static struct nqt_srq *nqt_srq_find_or_create(struct ib_device *device, int vector,
					      unsigned int inline_bytes)
{
	struct nqt_srq *srq;
	int err;

	list_for_each_entry(srq, &srqs, entry)
		if (srq->capsules.pd->device == device && srq->vector == vector &&
		    srq->capsules.inline_bytes == inline_bytes)
			return srq;

	srq = kzalloc(sizeof(*srq), GFP_KERNEL);
	if (!srq)
		return ERR_PTR(-ENOMEM);
	srq->vector = vector;
	srq->capsules.inline_bytes = inline_bytes;

	err = nqt_srq_create(&srq->capsules, device);
	if (err) {
		nqt_srq_free(srq);
		return ERR_PTR(err);
	}
	list_add(&srq->entry, &srqs);
	return srq;
}

/* Returns NULL if the queue should use its own receive buffers. */
struct nqt_srq *nqt_srq_get(struct ib_device *device, int vector,
			    unsigned int inline_bytes)
{
	struct nqt_srq *srq;

	if (!use_srq)
		return NULL;
	if (device->attrs.max_srq <= 0 || device->attrs.max_srq_wr <= 0) {
		pr_warn_once("use_srq is ignored on %s, which has no SRQs\n", device->name);
		return NULL;
	}

	mutex_lock(&srqs_lock);
	srq = nqt_srq_find_or_create(device, vector % device->attrs.max_srq, inline_bytes);
	if (!IS_ERR(srq))
		srq->users++;
	mutex_unlock(&srqs_lock);
	return srq;
}

void nqt_srq_put(struct nqt_srq *srq)
{
	mutex_lock(&srqs_lock);
	if (!--srq->users) {
		list_del(&srq->entry);
		nqt_srq_free(srq);
	}
	mutex_unlock(&srqs_lock);
}
