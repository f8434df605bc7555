// SPDX-License-Identifier: GPL-2.0
/*
 * Copies a request's data into private pages. This is needed in two cases.
 *
 * siw passes the pages that it sends to TCP by reference, and TCP transmits them even
 * after the QP is destroyed and the request cancelled. A copy of a write's data is
 * never modified, and TCP's own page references keep it allocated.
 *
 * A swiotlb bounce buffer does not preserve a segment's offset in its page, which
 * leaves gaps that an MR cannot map. A copy consists of whole pages, and those are
 * bounced to whole pages.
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

/* Copies all of @rq's data to @sg, or with @back from @sg to @rq. */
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
 * @table must have an empty entry for each page. Call nqh_copy_free() afterwards, even
 * on failure. A read's buffer is copied too, so that any bytes that the target does not
 * write keep their contents.
 */
int nqh_copy_make(struct sg_table *table, struct request *rq)
{
	unsigned int left = blk_rq_payload_bytes(rq);
	struct scatterlist *sg;
	int i;

	for_each_sg(table->sgl, sg, table->orig_nents, i) {
		/*
		 * Leave the memory reserves to the network, which needs them to
		 * complete other writes.
		 */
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

/* Copies a read's data to the request. The copy must have been unmapped. */
void nqh_copy_back(struct sg_table *table, struct request *rq)
{
	nqh_copy_move(table->sgl, rq, true);
}
