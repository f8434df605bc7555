// SPDX-License-Identifier: GPL-2.0
/*
 * Copies of a write's data, for siw. It lends TCP the pages that it sends, and
 * TCP delivers them even after the QP has gone and the request is cancelled.
 * A copy is never written again, and TCP's own references keep it alive.
 */
#include "host.h"

void nqh_copy_free(struct sg_table *table)
{
	struct scatterlist *sg;
	int i;

	for_each_sg(table->sgl, sg, table->orig_nents, i)
		if (sg_page(sg))
			put_page(sg_page(sg));
}

/* siw exists only without highmem, so every page has an address. */
static size_t nqh_copy_in(struct sg_table *table, struct bio_vec *from, size_t offset)
{
	return sg_pcopy_from_buffer(table->sgl, table->orig_nents, bvec_virt(from), from->bv_len,
				    offset);
}

/* @table has an empty entry for each page. nqh_copy_free() follows, even on failure. */
int nqh_copy_make(struct sg_table *table, struct request *rq)
{
	size_t bytes = blk_rq_payload_bytes(rq), done = 0;
	struct req_iterator iter;
	struct scatterlist *sg;
	struct bio_vec vec;
	int i;

	for_each_sg(table->sgl, sg, table->orig_nents, i) {
		/* The reserves are left to the network, which has to end other writes. */
		struct page *page = alloc_page(GFP_NOWAIT | __GFP_NOMEMALLOC | __GFP_NOWARN);

		if (!page)
			return -ENOMEM;
		sg_set_page(sg, page, min_t(size_t, bytes - i * PAGE_SIZE, PAGE_SIZE), 0);
	}

	if (rq->rq_flags & RQF_SPECIAL_PAYLOAD) {
		nqh_copy_in(table, &rq->special_vec, 0);
		return 0;
	}
	rq_for_each_segment(vec, rq, iter)
		done += nqh_copy_in(table, &vec, done);
	return 0;
}
