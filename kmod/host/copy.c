// SPDX-License-Identifier: GPL-2.0
/*
 * Copies of a request's data, in pages of their own. There are two uses.
 *
 * siw lends TCP the pages that it sends, and TCP delivers them even after the QP
 * has gone and the request is cancelled. A copy of a write is never written again,
 * and TCP's own references keep it alive.
 *
 * A bounce buffer does not keep a segment's offset in its page, which leaves gaps
 * that no MR can cover. Whole pages are bounced to whole pages.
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

/* Moves all of @rq's data into the copy, or out of it. */
static void nqh_copy_move(struct scatterlist *sg, struct request *rq, bool back)
{
	unsigned int at = 0, done, bytes;
	struct req_iterator iter;
	struct bio_vec vec;

	rq_for_each_segment(vec, rq, iter) {
		for (done = 0; done < vec.bv_len; done += bytes, at += bytes) {
			unsigned int offset = vec.bv_offset + done;

			if (at == PAGE_SIZE) {
				sg = sg_next(sg);
				at = 0;
			}
			bytes = min_t(unsigned int, vec.bv_len - done, PAGE_SIZE - at);
			if (back)
				memcpy_page(vec.bv_page, offset, sg_page(sg), at, bytes);
			else
				memcpy_page(sg_page(sg), at, vec.bv_page, offset, bytes);
		}
	}
}

/*
 * @table has an empty entry for each page. nqh_copy_free() follows, even on failure.
 * A read's buffer is copied too, so that what the target does not write stays as it was.
 */
int nqh_copy_make(struct sg_table *table, struct request *rq)
{
	unsigned int left = blk_rq_payload_bytes(rq);
	struct scatterlist *sg;
	int i;

	for_each_sg(table->sgl, sg, table->orig_nents, i) {
		/* The reserves are left to the network, which has to end other writes. */
		struct page *page = alloc_page(GFP_NOWAIT | __GFP_NOMEMALLOC | __GFP_NOWARN);

		if (!page)
			return -ENOMEM;
		sg_set_page(sg, page, min_t(unsigned int, left, PAGE_SIZE), 0);
		left -= sg->length;
	}

	if (rq->rq_flags & RQF_SPECIAL_PAYLOAD)
		memcpy_from_bvec(sg_virt(table->sgl), &rq->special_vec);
	else
		nqh_copy_move(table->sgl, rq, false);
	return 0;
}

/* For a read, once the copy is unmapped. */
void nqh_copy_back(struct sg_table *table, struct request *rq)
{
	nqh_copy_move(table->sgl, rq, true);
}
