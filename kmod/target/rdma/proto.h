/* SPDX-License-Identifier: GPL-2.0 */
/* Validated forms of a host's CM request and of a command's data pointer. */
#ifndef NVMEQOS_TARGET_PROTO_H
#define NVMEQOS_TARGET_PROTO_H

#include "../../common/compat.h"
#include "../../common/sizing.h"

#define NQT_MAX_TRANSFER	(NQ_MAX_PAGES * PAGE_SIZE)

struct nqt_queue_request {
	u16 qid;
	u16 depth;
};

enum nqt_data_place {
	NQT_DATA_NONE,
	NQT_DATA_IN_CAPSULE,
	NQT_DATA_AT_HOST,
};

struct nqt_data {
	enum nqt_data_place place;
	u32 length;
	u64 addr;		/* the host's address, or the offset in the capsule */
	u32 key;
	bool invalidate;	/* the response is to invalidate @key */
};

int nqt_parse_queue_request(const void *private_data, size_t len,
			    struct nqt_queue_request *request);
u16 nqt_parse_data(struct nvme_command *sqe, u32 capsule_data_bytes,
		   struct nqt_data *data);

#endif /* NVMEQOS_TARGET_PROTO_H */
