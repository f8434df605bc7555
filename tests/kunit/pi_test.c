// SPDX-License-Identifier: GPL-2.0
/* From PRINFO to the signature offload, and from its findings to a status. */
#include <kunit/test.h>

#include "../../kmod/common/pi.c"

#define CHECK_ALL	(NVME_RW_PRINFO_PRCHK_GUARD | NVME_RW_PRINFO_PRCHK_APP | \
			 NVME_RW_PRINFO_PRCHK_REF)

struct described {
	struct ib_sig_attrs attrs;
	u16 control;
	bool offloaded;
};

static struct described describe(u16 control, u8 pi_type, enum nq_pi_absent absent)
{
	struct nvme_command cmd = {};
	struct described d;

	cmd.rw.control = cpu_to_le16(control);
	cmd.rw.reftag = cpu_to_le32(0x01020304);
	cmd.common.cdw15 = cpu_to_le32(0xff00abcd);
	memset(&d, 0xff, sizeof(d));
	d.offloaded = nq_pi_set_sig_attrs(&cmd, 12, pi_type, absent, &d.attrs);
	d.control = le16_to_cpu(cmd.rw.control);
	return d;
}

static void expect_protected(struct kunit *test, const struct ib_sig_domain *domain)
{
	KUNIT_EXPECT_EQ(test, domain->sig_type, IB_SIG_TYPE_T10_DIF);
	KUNIT_EXPECT_EQ(test, domain->sig.dif.bg_type, IB_T10DIF_CRC);
	KUNIT_EXPECT_EQ(test, domain->sig.dif.pi_interval, 4096);
	KUNIT_EXPECT_EQ(test, domain->sig.dif.ref_tag, 0x01020304);
	KUNIT_EXPECT_EQ(test, domain->sig.dif.app_tag, 0xabcd);
	KUNIT_EXPECT_EQ(test, domain->sig.dif.apptag_check_mask, 0xff00);
	KUNIT_EXPECT_TRUE(test, domain->sig.dif.app_escape);
}

static void both_sides_carry_it_without_pract(struct kunit *test)
{
	struct described d = describe(CHECK_ALL, NVME_NS_DPS_PI_TYPE1, NQ_PI_ABSENT_ON_WIRE);

	KUNIT_EXPECT_FALSE(test, d.offloaded);
	KUNIT_EXPECT_EQ(test, d.control, CHECK_ALL);
	expect_protected(test, &d.attrs.mem);
	expect_protected(test, &d.attrs.wire);
}

static void pract_strips_one_side_and_is_cleared(struct kunit *test)
{
	const u16 others = CHECK_ALL | NVME_RW_FUA, control = others | NVME_RW_PRINFO_PRACT;
	struct described host = describe(control, NVME_NS_DPS_PI_TYPE1, NQ_PI_ABSENT_IN_MEMORY);
	struct described target = describe(control, NVME_NS_DPS_PI_TYPE1, NQ_PI_ABSENT_ON_WIRE);

	KUNIT_EXPECT_TRUE(test, host.offloaded);
	KUNIT_EXPECT_EQ(test, host.control, others);
	KUNIT_EXPECT_EQ(test, host.attrs.mem.sig_type, IB_SIG_TYPE_NONE);
	expect_protected(test, &host.attrs.wire);

	KUNIT_EXPECT_TRUE(test, target.offloaded);
	KUNIT_EXPECT_EQ(test, target.control, others);
	KUNIT_EXPECT_EQ(test, target.attrs.wire.sig_type, IB_SIG_TYPE_NONE);
	expect_protected(test, &target.attrs.mem);
}

static void each_check_is_asked_for_alone(struct kunit *test)
{
	static const u16 rows[][2] = {
		{ 0, 0 },
		{ NVME_RW_PRINFO_PRCHK_GUARD, IB_SIG_CHECK_GUARD },
		{ NVME_RW_PRINFO_PRCHK_APP, IB_SIG_CHECK_APPTAG },
		{ NVME_RW_PRINFO_PRCHK_REF, IB_SIG_CHECK_REFTAG },
	};

	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		struct described d = describe(rows[i][0], NVME_NS_DPS_PI_TYPE1,
					      NQ_PI_ABSENT_ON_WIRE);

		KUNIT_EXPECT_EQ(test, d.attrs.check_mask, rows[i][1]);
		KUNIT_EXPECT_EQ(test, d.attrs.wire.sig.dif.ref_remap,
				rows[i][0] == NVME_RW_PRINFO_PRCHK_REF);
	}
}

static void only_type_3_escapes_by_reference_tag(struct kunit *test)
{
	for (u8 type = NVME_NS_DPS_PI_TYPE1; type <= NVME_NS_DPS_PI_TYPE3; type++) {
		struct described d = describe(0, type, NQ_PI_ABSENT_ON_WIRE);

		KUNIT_EXPECT_EQ(test, d.attrs.wire.sig.dif.ref_escape,
				type == NVME_NS_DPS_PI_TYPE3);
	}
}

/* No software device has the offload, so this stands in for a driver. */
struct fake_mr {
	struct ib_mr mr;
	struct ib_mr_status found;
	int err;
};

static int fake_check(struct ib_mr *mr, u32 mask, struct ib_mr_status *found)
{
	struct fake_mr *fake = container_of(mr, struct fake_mr, mr);

	*found = fake->found;
	found->fail_status &= mask;
	return fake->err;
}

static void findings_become_statuses(struct kunit *test)
{
	static const u16 rows[][2] = {
		{ IB_SIG_BAD_GUARD, NVME_SC_GUARD_CHECK },
		{ IB_SIG_BAD_REFTAG, NVME_SC_REFTAG_CHECK },
		{ IB_SIG_BAD_APPTAG, NVME_SC_APPTAG_CHECK },
		{ IB_SIG_BAD_APPTAG + 1, NVME_SC_INVALID_PI },
	};
	struct fake_mr fake = {};

	fake.mr.device = kunit_kzalloc(test, sizeof(*fake.mr.device), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, fake.mr.device);
	fake.mr.device->dev.init_name = "fake";
	fake.mr.device->ops.check_mr_status = fake_check;
	KUNIT_EXPECT_EQ(test, nq_pi_status(&fake.mr), NVME_SC_SUCCESS);

	fake.err = -EIO;
	KUNIT_EXPECT_EQ(test, nq_pi_status(&fake.mr), NVME_SC_INVALID_PI);

	fake.err = 0;
	fake.found.fail_status = IB_MR_CHECK_SIG_STATUS;
	for (int i = 0; i < ARRAY_SIZE(rows); i++) {
		fake.found.sig_err.err_type = rows[i][0];
		KUNIT_EXPECT_EQ(test, nq_pi_status(&fake.mr), rows[i][1]);
	}
}

static struct kunit_case pi_cases[] = {
	KUNIT_CASE(both_sides_carry_it_without_pract),
	KUNIT_CASE(pract_strips_one_side_and_is_cleared),
	KUNIT_CASE(each_check_is_asked_for_alone),
	KUNIT_CASE(only_type_3_escapes_by_reference_tag),
	KUNIT_CASE(findings_become_statuses),
	{}
};

static struct kunit_suite pi_suite = {
	.name = "nvmeqos_pi",
	.test_cases = pi_cases,
};

kunit_test_suite(pi_suite);

MODULE_DESCRIPTION("KUnit tests of the protection information offload");
MODULE_LICENSE("GPL");
