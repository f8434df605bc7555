// SPDX-License-Identifier: GPL-2.0
/* A class's ceilings, on a simulated clock. */
#include <kunit/test.h>
#include <linux/sizes.h>

#include "../../kmod/target/ceiling.h"

#define START	(1000ULL * NSEC_PER_SEC)

/* How many commands get by in @ns, if each goes @late after it first could. */
static u64 drain(struct nqt_ceiling *ceiling, enum nqt_direction direction, u32 bytes, u64 ns,
		 u64 late)
{
	u64 now = START, passed = 0;

	for (; now < START + ns; passed++) {
		nqt_ceiling_charge(ceiling, direction, bytes, now);
		if (nqt_ceiling_opens(ceiling, direction) > now)
			now = nqt_ceiling_opens(ceiling, direction) + late;
	}
	return passed;
}

static void expect_rate(struct kunit *test, u64 passed, u64 rate, u64 ns)
{
	KUNIT_EXPECT_GE(test, passed, rate * ns / NSEC_PER_SEC);
	KUNIT_EXPECT_LE(test, passed, rate * (ns + NQT_BURST_NS) / NSEC_PER_SEC + 1);
}

static void any_whole_number_of_iops(struct kunit *test)
{
	static const u64 rates[] = { 1, 3, 7, 19, 333, 1001, 29989 };

	for (int i = 0; i < ARRAY_SIZE(rates); i++) {
		struct nqt_ceiling ceiling = {};

		nqt_ceiling_set(&ceiling, NQT_MAX_IOPS, rates[i]);
		expect_rate(test, drain(&ceiling, NQT_NO_DATA, 0, 10ULL * NSEC_PER_SEC, 0),
			    rates[i], 10ULL * NSEC_PER_SEC);
	}
}

/* Each command's share of a second is not a whole number of nanoseconds. */
static void no_rate_is_rounded(struct kunit *test)
{
	struct nqt_ceiling ceiling = {};

	nqt_ceiling_set(&ceiling, NQT_MAX_BPS, 300000000000ULL);
	for (int i = 0; i < 3000; i++)
		nqt_ceiling_charge(&ceiling, NQT_TO_HOST, SZ_512, START);
	KUNIT_EXPECT_EQ(test, nqt_ceiling_opens(&ceiling, NQT_TO_HOST),
			START - NQT_BURST_NS + 5120);
}

static void a_late_timer_loses_nothing(struct kunit *test)
{
	struct nqt_ceiling ceiling = {};

	nqt_ceiling_set(&ceiling, NQT_MAX_BPS, 1000 * SZ_4K);
	expect_rate(test, drain(&ceiling, NQT_FROM_HOST, SZ_4K, 10ULL * NSEC_PER_SEC,
				NQT_BURST_NS / 2), 1000, 10ULL * NSEC_PER_SEC);
}

static void the_lowest_ceiling_holds(struct kunit *test)
{
	struct nqt_ceiling ceiling = {};

	nqt_ceiling_set(&ceiling, NQT_MAX_IOPS, 500);
	nqt_ceiling_set(&ceiling, NQT_MAX_BPS, 300 * SZ_4K);
	nqt_ceiling_set(&ceiling, NQT_MAX_READ_BPS, 200 * SZ_4K);
	nqt_ceiling_set(&ceiling, NQT_MAX_WRITE_BPS, SZ_4K);
	expect_rate(test, drain(&ceiling, NQT_TO_HOST, SZ_4K, NSEC_PER_SEC, 0), 200, NSEC_PER_SEC);
}

static void directions_are_apart(struct kunit *test)
{
	struct nqt_ceiling ceiling = {};

	nqt_ceiling_set(&ceiling, NQT_MAX_READ_BPS, 1);
	nqt_ceiling_charge(&ceiling, NQT_TO_HOST, SZ_1M, START);
	KUNIT_EXPECT_EQ(test, nqt_ceiling_opens(&ceiling, NQT_TO_HOST),
			START - NQT_BURST_NS + (u64)SZ_1M * NSEC_PER_SEC);
	KUNIT_EXPECT_LE(test, nqt_ceiling_opens(&ceiling, NQT_FROM_HOST), START);
	KUNIT_EXPECT_LE(test, nqt_ceiling_opens(&ceiling, NQT_NO_DATA), START);
}

static void only_a_new_rate_forgives_debt(struct kunit *test)
{
	struct nqt_ceiling ceiling = {};

	nqt_ceiling_set(&ceiling, NQT_MAX_BPS, 1);
	nqt_ceiling_charge(&ceiling, NQT_TO_HOST, SZ_4K, START);
	nqt_ceiling_set(&ceiling, NQT_MAX_BPS, 1);
	KUNIT_EXPECT_GT(test, nqt_ceiling_opens(&ceiling, NQT_TO_HOST), START);

	nqt_ceiling_set(&ceiling, NQT_MAX_BPS, U64_MAX);
	for (int i = 0; i < 100000; i++)
		nqt_ceiling_charge(&ceiling, NQT_TO_HOST, SZ_1M, START);
	KUNIT_EXPECT_LE(test, nqt_ceiling_opens(&ceiling, NQT_TO_HOST), START);
}

static struct kunit_case cases[] = {
	KUNIT_CASE(any_whole_number_of_iops),
	KUNIT_CASE(no_rate_is_rounded),
	KUNIT_CASE(a_late_timer_loses_nothing),
	KUNIT_CASE(the_lowest_ceiling_holds),
	KUNIT_CASE(directions_are_apart),
	KUNIT_CASE(only_a_new_rate_forgives_debt),
	{}
};

static struct kunit_suite suite = {
	.name = "nvmeqos-ceiling",
	.test_cases = cases,
};

kunit_test_suite(suite);

MODULE_DESCRIPTION("KUnit tests of nvmeqos: the ceiling");
MODULE_LICENSE("GPL");
