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

/*
 * Adds @from to the copy that ends in @last, and returns its new end.
 * siw exists only without highmem, so every page has an address.
 */
static struct scatterlist *nqh_copy_append(struct scatterlist *last, struct bio_vec *from)
{
	unsigned int done, bytes;

	for (done = 0; done < from->bv_len; done += bytes) {
		if (last->length == PAGE_SIZE)
			last = sg_next(last);
		bytes = min_t(unsigned int, from->bv_len - done, PAGE_SIZE - last->length);
		memcpy(sg_virt(last) + last->length, bvec_virt(from) + done, bytes);
		last->length += bytes;
	}
	return last;
}

/* @table has an empty entry for each page. nqh_copy_free() follows, even on failure. */
int nqh_copy_make(struct sg_table *table, struct request *rq)
{
	struct req_iterator iter;
	struct scatterlist *sg;
	struct bio_vec vec;
	int i;

	for_each_sg(table->sgl, sg, table->orig_nents, i) {
		/* The reserves are left to the network, which has to end other writes. */
		struct page *page = alloc_page(GFP_NOWAIT | __GFP_NOMEMALLOC | __GFP_NOWARN);

		if (!page)
			return -ENOMEM;
		sg_set_page(sg, page, 0, 0);
	}

	sg = table->sgl;
	if (rq->rq_flags & RQF_SPECIAL_PAYLOAD) {
		nqh_copy_append(sg, &rq->special_vec);
		return 0;
	}
	rq_for_each_segment(vec, rq, iter)
		sg = nqh_copy_append(sg, &vec);
	return 0;
}
