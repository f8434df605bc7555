// SPDX-License-Identifier: GPL-2.0
/* Parses everything that the transport receives from a host. */
#include "proto.h"

#define NQT_SGL_TYPE(type, subtype)	((type) << 4 | (subtype))

/* Returns 0, or the enum nvme_rdma_cm_status to reject the request with. */
int nqt_parse_queue_request(const void *private_data, size_t len,
			    struct nqt_queue_request *request)
{
	struct nvme_rdma_cm_req wire;
	unsigned int depth, responses;

	if (!private_data || len < sizeof(wire))
		return NVME_RDMA_CM_INVALID_LEN;
	memcpy(&wire, private_data, sizeof(wire));

	if (wire.recfmt != cpu_to_le16(NVME_RDMA_CM_FMT_1_0))
		return NVME_RDMA_CM_INVALID_RECFMT;

	/* HSQSIZE counts from 0 and HRQSIZE from 1. */
	request->qid = le16_to_cpu(wire.qid);
	depth = le16_to_cpu(wire.hsqsize) + 1;
	responses = le16_to_cpu(wire.hrqsize);

	if (depth < 2 || depth > (request->qid ? NQ_MAX_DEPTH : NQ_ADMIN_DEPTH))
		return NVME_RDMA_CM_INVALID_HSQSIZE;
	/* A host may post spare receives. We size nothing by HRQSIZE, so allow for them. */
	if (!responses || responses > 4 * NQ_MAX_DEPTH)
		return NVME_RDMA_CM_INVALID_HRQSIZE;

	request->depth = depth;
	return 0;
}

static u16 nqt_parse_in_capsule(struct nvme_command *sqe, u32 received,
				struct nqt_data *data)
{
	u64 offset = le64_to_cpu(sqe->common.dptr.sgl.addr);
	u32 length = le32_to_cpu(sqe->common.dptr.sgl.length);

	if (!length)
		return NVME_SC_SUCCESS;
	if (!nvme_is_write(sqe))
		return NVME_SC_INVALID_FIELD;
	/* Beyond the received length, the buffer holds an earlier command's data. */
	if (offset >= received || !IS_ALIGNED(offset, sizeof(u32)))
		return NVME_SC_SGL_INVALID_OFFSET;
	if (length > received - offset)
		return NVME_SC_SGL_INVALID_DATA;

	*data = (struct nqt_data) {
		.place = NQT_DATA_IN_CAPSULE,
		.addr = offset,
		.length = length,
	};
	return NVME_SC_SUCCESS;
}

static u16 nqt_parse_keyed(const struct nvme_keyed_sgl_desc *sgl, struct nqt_data *data)
{
	u32 length = get_unaligned_le24(sgl->length);

	if (length > NQT_MAX_TRANSFER)
		return NVME_SC_INVALID_FIELD;

	if (length)
		*data = (struct nqt_data) {
			.place = NQT_DATA_AT_HOST,
			.addr = le64_to_cpu(sgl->addr),
			.length = length,
			.key = get_unaligned_le32(sgl->key),
			.invalidate = sgl->type & NVME_SGL_FMT_INVALIDATE,
		};
	return NVME_SC_SUCCESS;
}

/*
 * Parses the data pointer of a command whose capsule had @capsule_data_bytes of data.
 * Returns an NVMe status. After an error, @data is NQT_DATA_NONE.
 */
u16 nqt_parse_data(struct nvme_command *sqe, u32 capsule_data_bytes,
		   struct nqt_data *data)
{
	u16 status = NVME_SC_SGL_INVALID_TYPE;

	*data = (struct nqt_data) { .place = NQT_DATA_NONE };

	switch (sqe->common.dptr.sgl.type) {
	case NQT_SGL_TYPE(NVME_SGL_FMT_DATA_DESC, NVME_SGL_FMT_OFFSET):
		status = nqt_parse_in_capsule(sqe, capsule_data_bytes, data);
		break;
	case NQT_SGL_TYPE(NVME_KEY_SGL_FMT_DATA_DESC, NVME_SGL_FMT_ADDRESS):
	case NQT_SGL_TYPE(NVME_KEY_SGL_FMT_DATA_DESC, NVME_SGL_FMT_INVALIDATE):
		status = nqt_parse_keyed(&sqe->common.dptr.ksgl, data);
		break;
	}
	return status ? status | NVME_STATUS_DNR : NVME_SC_SUCCESS;
}
