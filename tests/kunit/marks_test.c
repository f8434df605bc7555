// SPDX-License-Identifier: GPL-2.0
/* Which mark a queue gets, on the target and on the host. */
#include <kunit/test.h>

#include "../../kmod/host/marks.h"
#include "../../kmod/target/rdma/policy.h"

#define UNSET	NQ_TOS_UNSET

static int effective(int port_tos, enum nqt_tos_policy policy, int host_tos)
{
	return nqt_effective_tos(&(struct nqt_port_marks) { port_tos, policy }, host_tos);
}

static bool refused(int port_tos, enum nqt_tos_policy policy, int host_tos, u16 qid)
{
	return nqt_mark_is_refused(&(struct nqt_port_marks) { port_tos, policy }, host_tos, qid);
}

static void parse_takes_every_mark(struct kunit *test)
{
	char text[16];
	int tos;

	for (int i = -1; i <= 255; i++) {
		snprintf(text, sizeof(text), "%d\n", i);
		KUNIT_ASSERT_EQ(test, nq_tos_parse(text, &tos), 0);
		KUNIT_EXPECT_EQ(test, tos, i);
	}
	KUNIT_EXPECT_EQ(test, nq_tos_parse("0x60", &tos), 0);
	KUNIT_EXPECT_EQ(test, tos, 96);
	KUNIT_EXPECT_EQ(test, nq_tos_parse("010", &tos), 0);
	KUNIT_EXPECT_EQ(test, tos, 8);
}

static void parse_error_changes_nothing(struct kunit *test)
{
	static const struct {
		const char *text;
		int err;
	} bad[] = {
		{ "256", -ERANGE }, { "-2", -ERANGE }, { "4294967392", -ERANGE },
		{ "", -EINVAL }, { "\n", -EINVAL }, { "cs3", -EINVAL },
		{ "96 8", -EINVAL }, { "9.6", -EINVAL }, { "96\n8", -EINVAL },
	};
	int tos = 72;

	for (int i = 0; i < ARRAY_SIZE(bad); i++) {
		KUNIT_EXPECT_EQ_MSG(test, nq_tos_parse(bad[i].text, &tos), bad[i].err,
				    "'%s'", bad[i].text);
		KUNIT_EXPECT_EQ(test, tos, 72);
	}
}

static void dscp_is_the_top_six_bits(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, nq_tos_dscp(UNSET), 0);
	KUNIT_EXPECT_EQ(test, nq_tos_dscp(3), 0);
	KUNIT_EXPECT_EQ(test, nq_tos_dscp(96), 24);
	KUNIT_EXPECT_EQ(test, nq_tos_dscp(106), 26);
	KUNIT_EXPECT_EQ(test, nq_tos_dscp(255), 63);
}

static void unset_port_mirrors_under_every_policy(struct kunit *test)
{
	for (int policy = NQT_TOS_OVERRIDE; policy <= NQT_TOS_REQUIRE; policy++) {
		for (int host = UNSET; host <= 255; host++) {
			KUNIT_ASSERT_EQ(test, effective(UNSET, policy, host), host);
			KUNIT_ASSERT_FALSE(test, refused(UNSET, policy, host, 1));
		}
	}
}

static void override_ignores_the_host(struct kunit *test)
{
	for (int host = UNSET; host <= 255; host++) {
		KUNIT_ASSERT_EQ(test, effective(96, NQT_TOS_OVERRIDE, host), 96);
		KUNIT_ASSERT_EQ(test, effective(0, NQT_TOS_OVERRIDE, host), 0);
		KUNIT_ASSERT_FALSE(test, refused(96, NQT_TOS_OVERRIDE, host, 1));
	}
}

static void fallback_applies_to_dscp_zero(struct kunit *test)
{
	/* 1 to 3 are ECN bits alone. */
	for (int host = UNSET; host <= 255; host++) {
		KUNIT_ASSERT_EQ(test, effective(96, NQT_TOS_FALLBACK, host), host < 4 ? 96 : host);
		KUNIT_ASSERT_FALSE(test, refused(96, NQT_TOS_FALLBACK, host, 1));
	}
}

static void require_compares_dscp_of_io_queues(struct kunit *test)
{
	for (int host = UNSET; host <= 255; host++) {
		KUNIT_ASSERT_EQ(test, effective(98, NQT_TOS_REQUIRE, host), 98);
		KUNIT_ASSERT_EQ(test, refused(98, NQT_TOS_REQUIRE, host, 1),
				host < 96 || host > 99);
		KUNIT_ASSERT_EQ(test, refused(0, NQT_TOS_REQUIRE, host, 1), host > 3);
		KUNIT_ASSERT_FALSE(test, refused(98, NQT_TOS_REQUIRE, host, 0));
	}
}

static void host_marks_resolve_in_order(struct kunit *test)
{
	/* Admin, I/O, read, poll. */
	static const struct {
		struct nqh_marks rule;
		int own;
		struct nqh_marks want;
	} rows[] = {
		{ {{ UNSET, UNSET, UNSET, UNSET }}, UNSET, {{ UNSET, UNSET, UNSET, UNSET }} },
		{ {{ UNSET, UNSET, UNSET, UNSET }}, 72, {{ 72, 72, 72, 72 }} },
		{ {{ UNSET, 96, UNSET, UNSET }}, UNSET, {{ 96, 96, 96, 96 }} },
		{ {{ UNSET, 96, UNSET, UNSET }}, 72, {{ 72, 72, 72, 72 }} },
		{ {{ UNSET, 96, UNSET, UNSET }}, 0, {{ 0, 0, 0, 0 }} },
		{ {{ 192, 96, 32, 184 }}, 72, {{ 192, 72, 32, 184 }} },
		{ {{ 0, 96, UNSET, 184 }}, UNSET, {{ 0, 96, 96, 184 }} },
		{ {{ 192, UNSET, UNSET, UNSET }}, UNSET, {{ 192, UNSET, UNSET, UNSET }} },
	};
	struct nqh_marks marks = {};

	nqh_marks_clear(&marks);
	KUNIT_EXPECT_MEMEQ(test, &marks, &rows[0].rule, sizeof(marks));

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		marks = rows[i].rule;
		nqh_marks_resolve(&marks, rows[i].own);
		KUNIT_EXPECT_MEMEQ_MSG(test, &marks, &rows[i].want, sizeof(marks), "row %d", i);
	}
}

static void rules_rank_by_match_then_name(struct kunit *test)
{
	static const struct nqh_rule_rank best_first[] = {
		{ "y", true, true }, { "z", true, true }, { "x", true, false },
		{ "w", false, true }, { "a", false, false }, { "ab", false, false },
	};

	for (int a = 0; a < ARRAY_SIZE(best_first); a++)
		for (int b = 0; b < ARRAY_SIZE(best_first); b++)
			KUNIT_EXPECT_EQ_MSG(test, nqh_rule_beats(&best_first[a], &best_first[b]),
					    a < b, "%d against %d", a, b);
}

static struct kunit_case marks_cases[] = {
	KUNIT_CASE(parse_takes_every_mark),
	KUNIT_CASE(parse_error_changes_nothing),
	KUNIT_CASE(dscp_is_the_top_six_bits),
	KUNIT_CASE(unset_port_mirrors_under_every_policy),
	KUNIT_CASE(override_ignores_the_host),
	KUNIT_CASE(fallback_applies_to_dscp_zero),
	KUNIT_CASE(require_compares_dscp_of_io_queues),
	KUNIT_CASE(host_marks_resolve_in_order),
	KUNIT_CASE(rules_rank_by_match_then_name),
	{}
};

static struct kunit_suite marks_suite = {
	.name = "nvmeqos_marks",
	.test_cases = marks_cases,
};

kunit_test_suite(marks_suite);

MODULE_DESCRIPTION("KUnit tests of the mark policies");
MODULE_LICENSE("GPL");
