// SPDX-License-Identifier: GPL-2.0
/* The InfiniBand join: its record and mask, and its states against a stand-in SA. */
#include <kunit/test.h>
#include <linux/inet.h>

#include "mcast_stand_in.h"

#define START		(-2UL * HZ)	/* so that the clock wraps */
#define PORT_GID	"fe80::2:c903:1:2"

static const struct sockaddr_storage source = { .ss_family = AF_INET };

static void count_wake(void)
{
	fabric->wakes++;
}

static void use_group(const char *text)
{
	struct sockaddr_storage group = {};

	inet_pton_with_scope(&init_net, AF_UNSPEC, text, NULL, &group);
	nq_mcast_init(&fabric->mc, &group, count_wake, START);
}

static int set_up(struct kunit *test)
{
	struct rdma_dev_addr *link;

	fabric = kunit_kzalloc(test, sizeof(*fabric), GFP_KERNEL);
	if (!fabric)
		return -ENOMEM;
	fabric->ports[1].immutable.core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	fabric->device.port_data = fabric->ports;
	fabric->id.device = &fabric->device;
	fabric->id.port_num = 1;

	/* Every value differs from the others, and neither selector is "exactly". */
	fabric->broadcast = (struct ib_sa_mcmember_rec) {
		.qkey = cpu_to_be32(0xb1b), .mlid = cpu_to_be16(0xc001), .pkey = cpu_to_be16(1),
		.mtu_selector = IB_SA_BEST, .mtu = 3, .rate_selector = IB_SA_LT, .rate = 16,
		.traffic_class = 96, .sl = 5, .flow_label = cpu_to_be32(0x12345), .hop_limit = 7,
		.packet_life_time = 18, .scope = 4, .join_state = 9,
	};
	in6_pton("ff14:401b:8001::ffff:ffff", -1, fabric->broadcast.mgid.raw, -1, NULL);
	link = &fabric->id.route.addr.dev_addr;
	link->dev_type = ARPHRD_INFINIBAND;
	memcpy(link->broadcast + 4, &fabric->broadcast.mgid, sizeof(union ib_gid));
	in6_pton(PORT_GID, -1, link->src_dev_addr + 4, -1, NULL);
	use_group("239.255.44.20");
	return 0;
}

static void expect_idle(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, fabric->mc.state, NQ_MCAST_IDLE);
	KUNIT_EXPECT_EQ(test, fabric->ids, 0);
	KUNIT_EXPECT_EQ(test, fabric->holds, 0);
	KUNIT_EXPECT_EQ(test, fabric->clients, 0);
	KUNIT_EXPECT_EQ(test, fabric->members, 0);
	KUNIT_EXPECT_EQ(test, fabric->senders, 0);
	KUNIT_EXPECT_FALSE(test, fabric->out_of_order);
}

static void expect_problem(struct kunit *test, int error, const char *words)
{
	expect_idle(test);
	KUNIT_EXPECT_EQ(test, fabric->mc.error, error);
	KUNIT_EXPECT_NOT_NULL(test, strstr(fabric->mc.problem ?: "", words));
}

static void expect_gid(struct kunit *test, const union ib_gid *gid, const char *expected)
{
	char text[INET6_ADDRSTRLEN];

	snprintf(text, sizeof(text), "%pI6c", gid);
	KUNIT_EXPECT_STREQ(test, text, expected);
}

static void answer(struct kunit *test, int status)
{
	int wakes = fabric->wakes;

	KUNIT_ASSERT_EQ(test, fabric->members, 1);
	KUNIT_EXPECT_EQ(test, fabric->request.callback(status, &fabric->request), 0);
	KUNIT_EXPECT_EQ(test, fabric->wakes, wakes + 1);
}

/* From OUT as far as @state, or to the first failure. Returns the time. */
static unsigned long reach(struct kunit *test, enum nq_mcast_state state)
{
	struct nq_mcast *mc = &fabric->mc;
	unsigned long now = mc->deadline;

	nq_mcast_join(mc, &source, now);
	if (mc->state == NQ_MCAST_JOINING && state > NQ_MCAST_JOINING) {
		answer(test, 0);
		nq_mcast_advance(mc, now);
	}
	if (mc->state == NQ_MCAST_MEMBER && state > NQ_MCAST_MEMBER)
		nq_mcast_send(mc, "", 1, 0, now);
	return now;
}

static void the_record_and_mask_are_ipoibs(struct kunit *test)
{
	const struct ib_sa_mcmember_rec *rec = &fabric->request.rec;

	reach(test, NQ_MCAST_JOINING);
	KUNIT_EXPECT_EQ(test, be64_to_cpu(fabric->request.comp_mask), 0x173f7);
	expect_gid(test, &rec->mgid, "ff14:401b:8001::fff:2c14");
	expect_gid(test, &rec->port_gid, PORT_GID);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(rec->pkey), 0x8001);
	KUNIT_EXPECT_EQ(test, rec->join_state, 1);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(rec->qkey), 0xb1b);
	KUNIT_EXPECT_EQ(test, rec->sl, 5);
	KUNIT_EXPECT_EQ(test, be32_to_cpu(rec->flow_label), 0x12345);
	KUNIT_EXPECT_EQ(test, rec->traffic_class, 96);
	KUNIT_EXPECT_EQ(test, rec->hop_limit, 7);
	KUNIT_EXPECT_EQ(test, rec->rate_selector, IB_SA_EQ);
	KUNIT_EXPECT_EQ(test, rec->rate, 16);
	KUNIT_EXPECT_EQ(test, rec->mtu_selector, IB_SA_EQ);
	KUNIT_EXPECT_EQ(test, rec->mtu, 3);
	KUNIT_EXPECT_EQ(test, be16_to_cpu(rec->mlid) | rec->packet_life_time | rec->scope, 0);
}

static void an_ipv6_group_has_ipoibs_mgid(struct kunit *test)
{
	use_group("ff05::1:4420");
	reach(test, NQ_MCAST_JOINING);
	expect_gid(test, &fabric->request.rec.mgid, "ff14:601b:8001::1:4420");
}

static void it_waits_for_the_broadcast_group(struct kunit *test)
{
	fabric->cache_error = -EADDRNOTAVAIL;
	reach(test, NQ_MCAST_MEMBER);
	expect_problem(test, -EAGAIN, "IPoIB");

	fabric->cache_error = 0;
	fabric->broadcast.join_state = 0;
	reach(test, NQ_MCAST_MEMBER);
	expect_problem(test, -EAGAIN, "IPoIB");
	KUNIT_EXPECT_EQ(test, fabric->joins, 0);

	fabric->broadcast.join_state = 1;
	reach(test, NQ_MCAST_MEMBER);
	KUNIT_EXPECT_EQ(test, fabric->mc.state, NQ_MCAST_MEMBER);
	KUNIT_EXPECT_EQ(test, fabric->mc.qkey, 0xb1b);
}

static void the_answer_may_come_early_or_late(struct kunit *test)
{
	reach(test, NQ_MCAST_JOINING);
	nq_mcast_advance(&fabric->mc, START + HZ);
	nq_mcast_join(&fabric->mc, &source, START + HZ);
	KUNIT_EXPECT_EQ(test, fabric->mc.state, NQ_MCAST_JOINING);
	KUNIT_EXPECT_EQ(test, fabric->joins, 1);
	nq_mcast_leave(&fabric->mc);

	fabric->answers_at_once = true;
	nq_mcast_advance(&fabric->mc, reach(test, NQ_MCAST_JOINING));
	KUNIT_EXPECT_EQ(test, fabric->mc.state, NQ_MCAST_MEMBER);
}

static void the_back_off_doubles_until_a_send_works(struct kunit *test)
{
	static const unsigned long seconds[] = { 1, 2, 4, 8, 16, 16 };
	struct nq_mcast *mc = &fabric->mc;
	unsigned long now;
	int i;

	for (i = 0; i < ARRAY_SIZE(seconds); i++) {
		now = reach(test, NQ_MCAST_JOINING);
		answer(test, i % 2 ? -ETIMEDOUT : -EINVAL);
		nq_mcast_advance(mc, now);
		expect_problem(test, i % 2 ? -ETIMEDOUT : -EINVAL, i % 2 ? "answer" : "refuses");
		KUNIT_EXPECT_LE(test, mc->deadline - now, seconds[i] * HZ);
		KUNIT_EXPECT_GE(test, mc->deadline - now, seconds[i] * HZ * 3 / 4);
		nq_mcast_join(mc, &source, mc->deadline - 1);
		KUNIT_EXPECT_EQ(test, fabric->joins, i + 1);
	}

	now = reach(test, NQ_MCAST_SENDING);
	nq_mcast_advance(mc, now);
	KUNIT_EXPECT_NULL(test, mc->problem);
	answer(test, -ENETRESET);
	nq_mcast_advance(mc, now);
	KUNIT_EXPECT_LE(test, mc->deadline - now, HZ);
}

static void a_new_sm_gets_a_new_join_with_its_values(struct kunit *test)
{
	unsigned long now = reach(test, NQ_MCAST_MEMBER);

	answer(test, -ENETRESET);
	nq_mcast_advance(&fabric->mc, now);
	expect_problem(test, -ENETRESET, "subnet manager");

	fabric->broadcast.mtu = 5;
	reach(test, NQ_MCAST_MEMBER);
	KUNIT_EXPECT_EQ(test, fabric->mc.state, NQ_MCAST_MEMBER);
	KUNIT_EXPECT_EQ(test, fabric->request.rec.mtu, 5);
}

static void every_state_can_leave_or_lose_its_device(struct kunit *test)
{
	struct nq_mcast *mc = &fabric->mc;
	enum nq_mcast_state state;

	for (state = NQ_MCAST_JOINING; state <= NQ_MCAST_SENDING; state++) {
		reach(test, state);
		KUNIT_ASSERT_EQ(test, mc->state, state);
		nq_mcast_leave(mc);
		nq_mcast_leave(mc);
		expect_idle(test);

		reach(test, state);
		mc->dev_ref.on_removal(&mc->dev_ref);
		answer(test, 0);	/* a late success must not hide it */
		nq_mcast_advance(mc, START);
		expect_problem(test, -ENODEV, "going away");
	}
}

static void each_step_can_fail_and_leaves_nothing(struct kunit *test)
{
	int *steps[] = { &fabric->bind_error, &fabric->hold_error, &fabric->join_error,
			 &fabric->route_error, &fabric->open_error, &fabric->post_error,
			 &fabric->poll_error };
	int i;

	for (i = 0; i < ARRAY_SIZE(steps); i++) {
		*steps[i] = -EDOM - i;
		nq_mcast_advance(&fabric->mc, reach(test, NQ_MCAST_SENDING));
		expect_problem(test, -EDOM - i, " ");
		*steps[i] = 0;
	}
}

static void a_send_that_never_ends_is_given_up(struct kunit *test)
{
	unsigned long now = reach(test, NQ_MCAST_SENDING);

	fabric->poll_error = -EINPROGRESS;
	nq_mcast_advance(&fabric->mc, now + NQ_MCAST_SEND_TIMEOUT - 1);
	KUNIT_EXPECT_EQ(test, fabric->mc.state, NQ_MCAST_SENDING);
	nq_mcast_advance(&fabric->mc, now + NQ_MCAST_SEND_TIMEOUT);
	expect_problem(test, -ETIMEDOUT, "stuck");
}

static struct kunit_case mcast_cases[] = {
	KUNIT_CASE(the_record_and_mask_are_ipoibs),
	KUNIT_CASE(an_ipv6_group_has_ipoibs_mgid),
	KUNIT_CASE(it_waits_for_the_broadcast_group),
	KUNIT_CASE(the_answer_may_come_early_or_late),
	KUNIT_CASE(the_back_off_doubles_until_a_send_works),
	KUNIT_CASE(a_new_sm_gets_a_new_join_with_its_values),
	KUNIT_CASE(every_state_can_leave_or_lose_its_device),
	KUNIT_CASE(each_step_can_fail_and_leaves_nothing),
	KUNIT_CASE(a_send_that_never_ends_is_given_up),
	{}
};

static struct kunit_suite mcast_suite = {
	.name = "nvmeqos_mcast",
	.init = set_up,
	.test_cases = mcast_cases,
};

kunit_test_suite(mcast_suite);

MODULE_DESCRIPTION("KUnit tests of the InfiniBand multicast join");
MODULE_LICENSE("GPL");
