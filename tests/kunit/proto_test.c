// SPDX-License-Identifier: GPL-2.0
/* The target's parsers of CM private data and of data pointers. */
#include <kunit/test.h>

#include "../../kmod/target/rdma/proto.c"

/* SGL identifiers, as the bytes on the wire. */
#define IN_CAPSULE		0x01
#define KEYED			0x40
#define KEYED_INVALIDATE	0x4f

static int parse_request(u16 qid, u16 hsqsize, u16 hrqsize, struct nqt_queue_request *request)
{
	struct nvme_rdma_cm_req wire = {
		.qid = cpu_to_le16(qid),
		.hsqsize = cpu_to_le16(hsqsize),
		.hrqsize = cpu_to_le16(hrqsize),
	};

	return nqt_parse_queue_request(&wire, sizeof(wire), request);
}

/* Each buffer is exactly as long as it claims, so that KASAN sees an overrun. */
static void request_needs_32_bytes(struct kunit *test)
{
	static const u8 wire[56] = { 0, 0, 0x02, 0x01, 128, 0, 127, 0 };
	struct nqt_queue_request request = {};

	KUNIT_EXPECT_EQ(test, nqt_parse_queue_request(NULL, 32, &request),
			NVME_RDMA_CM_INVALID_LEN);
	for (size_t len = 0; len <= sizeof(wire); len++) {
		void *copy = kmemdup(wire, len, GFP_KERNEL);

		KUNIT_ASSERT_NOT_NULL(test, copy);
		KUNIT_EXPECT_EQ_MSG(test, nqt_parse_queue_request(copy, len, &request),
				    len < 32 ? NVME_RDMA_CM_INVALID_LEN : 0, "%zu bytes", len);
		kfree(copy);
	}
	KUNIT_EXPECT_EQ(test, request.qid, 0x102);
	KUNIT_EXPECT_EQ(test, request.depth, 128);
}

static void request_needs_format_zero(struct kunit *test)
{
	u8 wire[32] = { 0, 0, 1, 0, 128, 0, 127, 0 };
	struct nqt_queue_request request;

	for (int bit = 0; bit < 16; bit++) {
		put_unaligned_le16(BIT(bit), wire);
		KUNIT_EXPECT_EQ(test, nqt_parse_queue_request(wire, sizeof(wire), &request),
				NVME_RDMA_CM_INVALID_RECFMT);
	}
}

static void request_sizes_are_bounded(struct kunit *test)
{
	static const struct {
		u16 qid, hsqsize, hrqsize;
		int status;
	} rows[] = {
		{ 0, 31, 32, 0 },
		{ 0, 32, 33, NVME_RDMA_CM_INVALID_HSQSIZE },
		{ 0, 0, 1, NVME_RDMA_CM_INVALID_HSQSIZE },
		{ 1, 1, 2, 0 },
		{ 1, 127, 127, 0 },
		{ 1, NQ_MAX_DEPTH - 1, NQ_MAX_DEPTH, 0 },
		{ 1, NQ_MAX_DEPTH, NQ_MAX_DEPTH, NVME_RDMA_CM_INVALID_HSQSIZE },
		{ 1, 0, 128, NVME_RDMA_CM_INVALID_HSQSIZE },
		{ 1, 65535, 128, NVME_RDMA_CM_INVALID_HSQSIZE },
		{ 1, 127, 0, NVME_RDMA_CM_INVALID_HRQSIZE },
		{ 1, 127, 65535, NVME_RDMA_CM_INVALID_HRQSIZE },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct nqt_queue_request request = {};
		int status = parse_request(rows[i].qid, rows[i].hsqsize, rows[i].hrqsize, &request);

		KUNIT_EXPECT_EQ_MSG(test, status, rows[i].status, "row %d", i);
		if (!status)
			KUNIT_EXPECT_EQ(test, request.depth, rows[i].hsqsize + 1);
	}
}

static struct nvme_command in_capsule(u8 opcode, u64 offset, u32 length)
{
	struct nvme_command sqe = { .common.opcode = opcode };

	sqe.common.dptr.sgl.type = IN_CAPSULE;
	sqe.common.dptr.sgl.addr = cpu_to_le64(offset);
	sqe.common.dptr.sgl.length = cpu_to_le32(length);
	return sqe;
}

static struct nvme_command keyed(u8 type, u32 length)
{
	struct nvme_command sqe = { .common.opcode = nvme_cmd_read };

	sqe.common.dptr.ksgl.type = type;
	sqe.common.dptr.ksgl.addr = cpu_to_le64(0xfedcba9876543210);
	put_unaligned_le24(length, sqe.common.dptr.ksgl.length);
	put_unaligned_le32(0x89abcdef, sqe.common.dptr.ksgl.key);
	return sqe;
}

/* Whatever the last command left in the result must be gone. */
static void expect_no_data(struct kunit *test, struct nvme_command sqe, u32 received, u16 status)
{
	struct nqt_data data = { NQT_DATA_AT_HOST, 512, 1, 1, true };

	KUNIT_EXPECT_EQ_MSG(test, nqt_parse_data(&sqe, received, &data),
			    status ? status | NVME_STATUS_DNR : 0,
			    "SGL %16ph, %u bytes received", &sqe.common.dptr, received);
	KUNIT_EXPECT_EQ(test, data.place, NQT_DATA_NONE);
	KUNIT_EXPECT_EQ(test, data.length, 0);
	KUNIT_EXPECT_FALSE(test, data.invalidate);
}

static void capsule_data_is_found(struct kunit *test)
{
	static const u32 rows[][2] = { { 0, 4096 }, { 0, 1 }, { 512, 3584 }, { 4092, 4 } };
	struct nqt_data data;

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct nvme_command sqe = in_capsule(nvme_cmd_write, rows[i][0], rows[i][1]);

		KUNIT_ASSERT_EQ_MSG(test, nqt_parse_data(&sqe, 4096, &data), 0, "row %d", i);
		KUNIT_EXPECT_EQ(test, data.place, NQT_DATA_IN_CAPSULE);
		KUNIT_EXPECT_EQ(test, data.addr, rows[i][0]);
		KUNIT_EXPECT_EQ(test, data.length, rows[i][1]);
		KUNIT_EXPECT_FALSE(test, data.invalidate);
	}
}

static void capsule_data_must_have_arrived(struct kunit *test)
{
	static const struct {
		u64 offset;
		u32 length, received;
		u16 status;
	} rows[] = {
		{ 0, 512, 0, NVME_SC_SGL_INVALID_OFFSET },
		{ 4096, 4, 4096, NVME_SC_SGL_INVALID_OFFSET },
		{ 2, 512, 4096, NVME_SC_SGL_INVALID_OFFSET },
		{ BIT_ULL(32), 512, 4096, NVME_SC_SGL_INVALID_OFFSET },
		{ -512ULL, 1024, 4096, NVME_SC_SGL_INVALID_OFFSET },
		{ 0, 4096, 4095, NVME_SC_SGL_INVALID_DATA },
		{ 4, 4096, 4096, NVME_SC_SGL_INVALID_DATA },
		{ 512, -512U, 4096, NVME_SC_SGL_INVALID_DATA },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++)
		expect_no_data(test, in_capsule(nvme_cmd_write, rows[i].offset, rows[i].length),
			       rows[i].received, rows[i].status);
}

static void capsule_data_is_for_writes(struct kunit *test)
{
	struct nvme_command sqe = in_capsule(nvme_fabrics_command, 0, 1024);
	struct nqt_data data;

	expect_no_data(test, in_capsule(nvme_cmd_read, 0, 512), 4096, NVME_SC_INVALID_FIELD);

	/* A fabrics command has its direction in its type. */
	sqe.fabrics.fctype = nvme_fabrics_type_connect;
	KUNIT_EXPECT_EQ(test, nqt_parse_data(&sqe, 1024, &data), 0);
	sqe.fabrics.fctype = nvme_fabrics_type_auth_receive;
	expect_no_data(test, sqe, 1024, NVME_SC_INVALID_FIELD);
}

static void keyed_data_is_found(struct kunit *test)
{
	struct nvme_command sqe = keyed(KEYED, NQT_MAX_TRANSFER);
	struct nqt_data data;

	KUNIT_ASSERT_EQ(test, nqt_parse_data(&sqe, 0, &data), 0);
	KUNIT_EXPECT_EQ(test, data.place, NQT_DATA_AT_HOST);
	KUNIT_EXPECT_EQ(test, data.addr, 0xfedcba9876543210);
	KUNIT_EXPECT_EQ(test, data.length, NQT_MAX_TRANSFER);
	KUNIT_EXPECT_EQ(test, data.key, 0x89abcdef);
	KUNIT_EXPECT_FALSE(test, data.invalidate);

	sqe = keyed(KEYED_INVALIDATE, 512);
	KUNIT_ASSERT_EQ(test, nqt_parse_data(&sqe, 0, &data), 0);
	KUNIT_EXPECT_TRUE(test, data.invalidate);
}

static void keyed_length_is_bounded(struct kunit *test)
{
	expect_no_data(test, keyed(KEYED, NQT_MAX_TRANSFER + 1), 0, NVME_SC_INVALID_FIELD);
	expect_no_data(test, keyed(KEYED_INVALIDATE, 0xffffff), 0, NVME_SC_INVALID_FIELD);
}

static void zero_length_means_no_data(struct kunit *test)
{
	expect_no_data(test, keyed(KEYED, 0), 0, 0);
	expect_no_data(test, keyed(KEYED_INVALIDATE, 0), 0, 0);
	expect_no_data(test, in_capsule(nvme_cmd_flush, U64_MAX, 0), 0, 0);
}

static void other_sgl_types_are_refused(struct kunit *test)
{
	for (int type = 0; type <= 0xff; type++)
		if (type != IN_CAPSULE && type != KEYED && type != KEYED_INVALIDATE)
			expect_no_data(test, keyed(type, 512), 4096, NVME_SC_SGL_INVALID_TYPE);
}

static struct kunit_case proto_cases[] = {
	KUNIT_CASE(request_needs_32_bytes),
	KUNIT_CASE(request_needs_format_zero),
	KUNIT_CASE(request_sizes_are_bounded),
	KUNIT_CASE(capsule_data_is_found),
	KUNIT_CASE(capsule_data_must_have_arrived),
	KUNIT_CASE(capsule_data_is_for_writes),
	KUNIT_CASE(keyed_data_is_found),
	KUNIT_CASE(keyed_length_is_bounded),
	KUNIT_CASE(zero_length_means_no_data),
	KUNIT_CASE(other_sgl_types_are_refused),
	{}
};

static struct kunit_suite proto_suite = {
	.name = "nvmeqos_proto",
	.test_cases = proto_cases,
};

kunit_test_suite(proto_suite);

MODULE_DESCRIPTION("KUnit tests of the target's parsers");
MODULE_LICENSE("GPL");
