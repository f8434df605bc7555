// SPDX-License-Identifier: GPL-2.0
/*
 * A command's data buffer.
 *
 * A command caches the pages of a read or a write for its next use. They are zeroed
 * when allocated and never leave the queue, so they cannot hold another host's data.
 */
#include <linux/mm.h>

#include "target.h"

/*
 * Each command may cache one page. Further pages are limited to this many bytes for
 * each queue, and to 1/128 of RAM in total.
 */
#define NQT_CACHE_QUEUE_BYTES	SZ_2M
#define NQT_CACHE_RAM_DIVISOR	128

static atomic_long_t all_extra_pages;

void nqt_buffer_use_capsule(struct nqt_cmd *cmd)
{
	sg_init_table(&cmd->capsule_sg, 1);
	sg_set_page(&cmd->capsule_sg, cmd->capsule->data + (cmd->data.addr >> PAGE_SHIFT),
		    cmd->data.length, offset_in_page(cmd->data.addr));
	cmd->req.sg = &cmd->capsule_sg;
	cmd->req.sg_cnt = 1;
}

/*
 * A read of a block device either fills its whole buffer or fails. Other commands can
 * succeed without filling it, such as a flush, a passthru read with an excessive length
 * or a read past the end of a truncated file, so their buffers are zeroed.
 */
static int nqt_buffer_alloc(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;
	int err = nvmet_req_alloc_sgls(req);

	if (!err && !nvme_is_write(&cmd->sqe) &&
	    !(cmd->queue->info.qid && req->ns && req->ns->bdev &&
	      cmd->sqe.common.opcode == nvme_cmd_read))
		sg_zero_buffer(req->sg, req->sg_cnt, cmd->data.length, 0);
	return err;
}

static bool nqt_may_cache_pages(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;

	if (!cmd->queue->info.qid || !req->ns || req->ns->use_p2pmem || req->metadata_len)
		return false;

	/* An IOMMU may bounce an unaligned length, and then leaves a flag in the scatterlist. */
	if (!IS_ALIGNED(cmd->data.length, SECTOR_SIZE))
		return false;

	/* siw passes a read's pages to TCP, which still references them after the completion. */
	if (cmd->sqe.common.opcode == nvme_cmd_read)
		return !nqt_on_iwarp(cmd->queue);
	return cmd->sqe.common.opcode == nvme_cmd_write;
}

/* Makes the cached scatterlist end after @bytes. */
static void nqt_cached_set_length(struct nqt_cached_sgl *cached, size_t bytes)
{
	struct scatterlist *last = &cached->sgl[cached->used - 1];

	sg_unmark_end(last);
	last->length = PAGE_SIZE;

	cached->used = DIV_ROUND_UP(bytes, PAGE_SIZE);
	last = &cached->sgl[cached->used - 1];
	sg_mark_end(last);
	last->length = bytes - (cached->used - 1) * PAGE_SIZE;
}

static void nqt_count_extra_pages(struct nqt_queue *queue, long pages)
{
	queue->extra_pages += pages;
	atomic_long_add(pages, &all_extra_pages);
}

/* Call this from the queue's worker, or after the worker has stopped. */
void nqt_buffer_free_cached(struct nqt_cmd *cmd)
{
	struct nqt_cached_sgl *cached = &cmd->cached;

	if (!cached->sgl)
		return;
	nqt_cached_set_length(cached, cached->pages * PAGE_SIZE);
	sgl_free(cached->sgl);
	nqt_count_extra_pages(cmd->queue, 1L - cached->pages);
	*cached = (struct nqt_cached_sgl) {};
}

/* Queues that grow concurrently can each exceed the global limit by one buffer. */
static bool nqt_cached_grow(struct nqt_cmd *cmd, unsigned int pages)
{
	struct nqt_cached_sgl *cached = &cmd->cached;
	long more = pages - max(cached->pages, 1U);

	if (more && (cmd->queue->extra_pages + more > NQT_CACHE_QUEUE_BYTES / PAGE_SIZE ||
		     atomic_long_read(&all_extra_pages) + more >
		     totalram_pages() / NQT_CACHE_RAM_DIVISOR))
		return false;

	nqt_buffer_free_cached(cmd);
	cached->sgl = sgl_alloc(pages * PAGE_SIZE, GFP_KERNEL | __GFP_ZERO, NULL);
	if (!cached->sgl)
		return false;
	cached->pages = pages;
	cached->used = pages;
	nqt_count_extra_pages(cmd->queue, pages - 1);
	return true;
}

/* Gets a buffer for an RDMA READ or WRITE. Call this from the queue's worker. */
int nqt_buffer_get(struct nqt_cmd *cmd)
{
	unsigned int pages = DIV_ROUND_UP(cmd->data.length, PAGE_SIZE);
	struct nqt_cached_sgl *cached = &cmd->cached;

	if (!nqt_may_cache_pages(cmd) || (pages > cached->pages && !nqt_cached_grow(cmd, pages)))
		return nqt_buffer_alloc(cmd);

	nqt_cached_set_length(cached, cmd->data.length);
	cmd->req.sg = cached->sgl;
	cmd->req.sg_cnt = pages;
	return 0;
}

/* May be called in any context. */
void nqt_buffer_put(struct nqt_cmd *cmd)
{
	struct nvmet_req *req = &cmd->req;

	if (req->sg && req->sg != &cmd->capsule_sg && req->sg != cmd->cached.sgl)
		nvmet_req_free_sgls(req);
	req->sg = NULL;
}
