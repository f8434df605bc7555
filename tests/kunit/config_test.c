// SPDX-License-Identifier: GPL-2.0
/* How text written to configfs is read. */
#include <kunit/test.h>

#include "../../kmod/common/config.h"

static void expect_bytes(struct kunit *test, const char *page, size_t len, int err,
			 const char *want)
{
	char line[8] = "old";

	KUNIT_EXPECT_EQ_MSG(test, nq_config_line(page, len, line, sizeof(line)), err,
			    "'%*pE'", (int)len, page);
	KUNIT_EXPECT_STREQ(test, line, want);
}

/* Writes @page over "old", in a buffer for 7 characters. */
static void expect_line(struct kunit *test, const char *page, int err, const char *want)
{
	expect_bytes(test, page, strlen(page), err, want);
}

static void line_ends_are_dropped(struct kunit *test)
{
	expect_line(test, "nqn.a", 0, "nqn.a");
	expect_line(test, "nqn.a\n", 0, "nqn.a");
	expect_line(test, "nqn.a\r\n", 0, "nqn.a");
	expect_line(test, "a b \t\n\n", 0, "a b");
}

static void blank_line_clears(struct kunit *test)
{
	expect_line(test, "", 0, "");
	expect_line(test, " \r\n", 0, "");
}

static void long_line_is_refused_not_cut(struct kunit *test)
{
	expect_line(test, "1234567\r\n", 0, "1234567");
	expect_line(test, "12345678", -ERANGE, "old");
}

static void hidden_text_is_refused(struct kunit *test)
{
	expect_line(test, "a\nb\n", -EINVAL, "old");
	expect_bytes(test, "a\0b", 3, -EINVAL, "old");
}

static ssize_t digit_show(struct config_item *item, int index, char *page)
{
	return sprintf(page, "%d", index);
}

static int digit_store(struct config_item *item, int index, const char *page)
{
	return *page == '0' + index ? 0 : -EINVAL;
}

NQ_INDEXED_ATTR(digit_, seven, digit, 7);

static void indexed_attribute_passes_its_index(struct kunit *test)
{
	char page[8];

	KUNIT_EXPECT_STREQ(test, digit_attr_seven.ca_name, "seven");
	KUNIT_EXPECT_EQ(test, digit_attr_seven.show(NULL, page), 1);
	KUNIT_EXPECT_STREQ(test, page, "7");
	KUNIT_EXPECT_EQ(test, digit_attr_seven.store(NULL, "7\n", 2), 2);
	KUNIT_EXPECT_EQ(test, digit_attr_seven.store(NULL, "8\n", 2), -EINVAL);
}

static struct kunit_case config_cases[] = {
	KUNIT_CASE(line_ends_are_dropped),
	KUNIT_CASE(blank_line_clears),
	KUNIT_CASE(long_line_is_refused_not_cut),
	KUNIT_CASE(hidden_text_is_refused),
	KUNIT_CASE(indexed_attribute_passes_its_index),
	{}
};

static struct kunit_suite config_suite = {
	.name = "nvmeqos_config",
	.test_cases = config_cases,
};

kunit_test_suite(config_suite);

MODULE_DESCRIPTION("KUnit tests of the configfs helpers");
MODULE_LICENSE("GPL");
