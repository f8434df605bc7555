// SPDX-License-Identifier: GPL-2.0
/* The states of one of the host's commands. */
#include <kunit/test.h>

#include "../../kmod/host/slot.h"

#define ID	0x3005
#define KEY	0x1234

static struct nqh_progress posted(bool registered)
{
	return (struct nqh_progress) {
		.awaited = NQH_AWAIT_SEND | NQH_AWAIT_RESPONSE,
		.command_id = ID,
		.rkey = KEY,
		.key_valid = registered,
	};
}

static void expect_either_order(struct kunit *test, bool registered, const u32 *invalidated,
				enum nqh_step last)
{
	struct nqh_progress p = posted(registered);

	KUNIT_EXPECT_EQ(test, nqh_progress_sent(&p), NQH_WAIT);
	KUNIT_EXPECT_EQ(test, nqh_progress_response(&p, ID, invalidated), last);

	p = posted(registered);
	KUNIT_EXPECT_EQ(test, nqh_progress_response(&p, ID, invalidated), NQH_WAIT);
	KUNIT_EXPECT_EQ(test, nqh_progress_sent(&p), last);
}

/* The response is refused, and leaves no trace. */
static void expect_refused(struct kunit *test, struct nqh_progress before, u16 id,
			   const u32 *invalidated, enum nqh_step why)
{
	struct nqh_progress after = before;

	KUNIT_EXPECT_EQ(test, nqh_progress_response(&after, id, invalidated), why);
	KUNIT_EXPECT_EQ(test, after.awaited, before.awaited);
	KUNIT_EXPECT_EQ(test, after.key_valid, before.key_valid);
}

static void completes_without_a_key(struct kunit *test)
{
	expect_either_order(test, false, NULL, NQH_COMPLETE);
}

static void completes_when_the_target_invalidates(struct kunit *test)
{
	expect_either_order(test, true, &(u32) { KEY }, NQH_COMPLETE);
}

static void invalidates_a_key_left_valid(struct kunit *test)
{
	expect_either_order(test, true, NULL, NQH_INVALIDATE);
}

static void invalidates_again_where_the_device_needs_it(struct kunit *test)
{
	struct nqh_progress p = posted(true);

	p.force_local_inv = true;
	expect_refused(test, p, ID, &(u32) { KEY + 1 }, NQH_BAD_KEY);
	KUNIT_EXPECT_EQ(test, nqh_progress_response(&p, ID, &(u32) { KEY }), NQH_WAIT);
	KUNIT_EXPECT_EQ(test, nqh_progress_sent(&p), NQH_INVALIDATE);
}

static void refuses_another_command_id(struct kunit *test)
{
	/* The top four bits are the tag's generation. */
	for (int bit = 0; bit < 16; bit++)
		expect_refused(test, posted(true), ID ^ BIT(bit), &(u32) { KEY },
			       NQH_BAD_COMMAND_ID);
}

static void refuses_a_response_to_an_idle_slot(struct kunit *test)
{
	expect_refused(test, (struct nqh_progress) {}, 0, NULL, NQH_BAD_COMMAND_ID);
}

static void refuses_a_second_response(struct kunit *test)
{
	struct nqh_progress p = posted(true);

	KUNIT_ASSERT_EQ(test, nqh_progress_response(&p, ID, NULL), NQH_WAIT);
	expect_refused(test, p, ID, NULL, NQH_BAD_COMMAND_ID);
	KUNIT_ASSERT_EQ(test, nqh_progress_sent(&p), NQH_INVALIDATE);
	expect_refused(test, p, ID, &(u32) { KEY }, NQH_BAD_COMMAND_ID);
}

static void refuses_another_key(struct kunit *test)
{
	expect_refused(test, posted(true), ID, &(u32) { KEY + 1 }, NQH_BAD_KEY);
	expect_refused(test, posted(true), ID, &(u32) { 0 }, NQH_BAD_KEY);
}

static void refuses_a_key_it_did_not_give(struct kunit *test)
{
	expect_refused(test, posted(false), ID, &(u32) { KEY }, NQH_BAD_KEY);
}

static struct kunit_case slot_cases[] = {
	KUNIT_CASE(completes_without_a_key),
	KUNIT_CASE(completes_when_the_target_invalidates),
	KUNIT_CASE(invalidates_a_key_left_valid),
	KUNIT_CASE(invalidates_again_where_the_device_needs_it),
	KUNIT_CASE(refuses_another_command_id),
	KUNIT_CASE(refuses_a_response_to_an_idle_slot),
	KUNIT_CASE(refuses_a_second_response),
	KUNIT_CASE(refuses_another_key),
	KUNIT_CASE(refuses_a_key_it_did_not_give),
	{}
};

static struct kunit_suite slot_suite = {
	.name = "nvmeqos_slot",
	.test_cases = slot_cases,
};

kunit_test_suite(slot_suite);

MODULE_DESCRIPTION("KUnit tests of the host's command states");
MODULE_LICENSE("GPL");
