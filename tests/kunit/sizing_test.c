// SPDX-License-Identifier: GPL-2.0
/* What a queue asks of a device is enough for the worst that it can post. */
#include <kunit/test.h>

#include "../../kmod/common/sizing.h"

struct model {
	const char *name;
	struct nq_device_caps caps;
};

static const struct model models[] = {
	{ "plain", { 16384, 32, 32, 512, 4096 } },
	{ "prefers MRs", { 32768, 30, 30, 65536, 4096, .reads_prefer_mrs = true } },
	{ "iWARP", { 32768, 6, 1, 256, 4096, .reads_need_mrs = true } },
	{ "small MRs", { 32768, 4, 1, 100, 4096, .reads_need_mrs = true } },
	{ "one SGE", { 16384, 1, 1, 512, 4096 } },
	{ "64 KiB pages", { 16384, 32, 32, 512, 65536 } },
};

KUNIT_ARRAY_PARAM_DESC(model, models, name);

static const struct nq_device_caps *caps_of(struct kunit *test)
{
	return &((const struct model *)test->param_value)->caps;
}

static void host_queue_holds_the_worst_case(struct kunit *test)
{
	const struct nq_device_caps *caps = caps_of(test);
	struct nq_queue_size size, with_pi;

	for (unsigned int depth = 2; depth <= NQ_MAX_DEPTH; depth++) {
		nq_size_host_queue(caps, depth, false, &size);
		nq_size_host_queue(caps, depth, true, &with_pi);

		/* Register, send and invalidate for each command, and the drain. */
		KUNIT_ASSERT_GT(test, size.send_wrs, 3 * (depth - 1));
		/* Every response finds a receive while a batch waits to be posted. */
		KUNIT_ASSERT_GE(test, size.receives - (NQ_HOST_RECV_BATCH - 1), depth);
		KUNIT_ASSERT_EQ(test, size.receives % NQ_HOST_RECV_BATCH, 0);
		KUNIT_ASSERT_GT(test, size.recv_wrs, size.receives);
		KUNIT_ASSERT_GE(test, size.cqes, size.send_wrs + size.recv_wrs);
		KUNIT_ASSERT_LE(test, size.send_sges, caps->max_send_sge);
		KUNIT_ASSERT_GE(test, size.mrs, depth - 1);
		KUNIT_ASSERT_EQ(test, with_pi.mrs, 2 * size.mrs);
		KUNIT_ASSERT_EQ(test, with_pi.mrs - with_pi.pi_mrs, size.mrs - size.pi_mrs);
	}
}

static void target_queue_holds_the_worst_case(struct kunit *test)
{
	const struct nq_device_caps *caps = caps_of(test);
	bool mrs = caps->reads_need_mrs || caps->reads_prefer_mrs;
	struct nq_queue_size size;

	for (unsigned int depth = 2; depth <= NQ_MAX_DEPTH; depth++) {
		nq_size_target_queue(caps, depth, 4096, false, false, &size);

		/* Beside the responses and the drain, one largest transfer fits. */
		KUNIT_ASSERT_GE(test, (size.send_wrs - depth - 1) * caps->max_read_sge,
				NQ_MAX_PAGES);
		KUNIT_ASSERT_LE(test, size.send_wrs, caps->max_qp_wr);
		KUNIT_ASSERT_GE(test, size.receives - (NQ_TARGET_RECV_BATCH - 1), depth);
		KUNIT_ASSERT_GT(test, size.recv_wrs, size.receives);
		KUNIT_ASSERT_GE(test, size.cqes, size.send_wrs + size.recv_wrs);
		KUNIT_ASSERT_GE(test, size.buffer_bytes, size.receives * (64 + 4096));
		if (mrs)
			KUNIT_ASSERT_GE(test, size.mrs / depth * caps->max_mr_pages, NQ_MAX_PAGES);
		else
			KUNIT_ASSERT_EQ(test, size.mrs, 0);
	}
}

static void shared_receives_are_counted_apart(struct kunit *test)
{
	struct nq_queue_size own, shared;

	nq_size_target_queue(&models[0].caps, 128, 4096, false, false, &own);
	nq_size_target_queue(&models[0].caps, 128, 4096, false, true, &shared);
	KUNIT_EXPECT_EQ(test, shared.receives, 0);
	KUNIT_EXPECT_EQ(test, shared.recv_wrs, 0);
	KUNIT_EXPECT_EQ(test, shared.buffer_bytes, 128 * 16);
	/* They still complete on the queue's own CQ. */
	KUNIT_EXPECT_EQ(test, shared.cqes, own.cqes);
}

static void protection_needs_mrs_on_any_device(struct kunit *test)
{
	struct nq_queue_size size;

	nq_size_target_queue(&models[0].caps, 128, 0, true, false, &size);
	KUNIT_EXPECT_GE(test, size.mrs, 2 * 128);
	KUNIT_EXPECT_EQ(test, size.pi_mrs, size.mrs / 2);
}

static void send_queue_stops_at_the_device_limit(struct kunit *test)
{
	struct nq_device_caps caps = models[0].caps;
	struct nq_queue_size size;

	caps.max_qp_wr = 200;
	nq_size_target_queue(&caps, 128, 0, false, false, &size);
	KUNIT_EXPECT_EQ(test, size.send_wrs, 200);
}

static void inline_buffers_are_whole_orders(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, nq_inline_buffer_bytes(0, 4096), 0);
	KUNIT_EXPECT_EQ(test, nq_inline_buffer_bytes(1, 4096), 4096);
	KUNIT_EXPECT_EQ(test, nq_inline_buffer_bytes(4096, 4096), 4096);
	KUNIT_EXPECT_EQ(test, nq_inline_buffer_bytes(4097, 4096), 8192);
	KUNIT_EXPECT_EQ(test, nq_inline_buffer_bytes(12288, 4096), 16384);
	KUNIT_EXPECT_EQ(test, nq_inline_buffer_bytes(16384, 65536), 65536);
}

static void division_rounds_up_and_survives_zero(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, nq_div_round_up(0, 16), 0);
	KUNIT_EXPECT_EQ(test, nq_div_round_up(16, 16), 1);
	KUNIT_EXPECT_EQ(test, nq_div_round_up(17, 16), 2);
	KUNIT_EXPECT_EQ(test, nq_div_round_up(256, 0), 256);
}

static struct kunit_case sizing_cases[] = {
	KUNIT_CASE_PARAM(host_queue_holds_the_worst_case, model_gen_params),
	KUNIT_CASE_PARAM(target_queue_holds_the_worst_case, model_gen_params),
	KUNIT_CASE(shared_receives_are_counted_apart),
	KUNIT_CASE(protection_needs_mrs_on_any_device),
	KUNIT_CASE(send_queue_stops_at_the_device_limit),
	KUNIT_CASE(inline_buffers_are_whole_orders),
	KUNIT_CASE(division_rounds_up_and_survives_zero),
	{}
};

static struct kunit_suite sizing_suite = {
	.name = "nvmeqos_sizing",
	.test_cases = sizing_cases,
};

kunit_test_suite(sizing_suite);

MODULE_DESCRIPTION("KUnit tests of the queue sizes");
MODULE_LICENSE("GPL");
