// SPDX-License-Identifier: GPL-2.0
/*
 * Joining and leaving a group: through the subnet administrator on InfiniBand,
 * and through the RDMA CM on RoCE. On both, a CM id finds the device.
 */
#include <linux/random.h>
#include <net/if_inet6.h>
#include <net/ip.h>

#include "mcast.h"
#include "mcast_record.h"

/*
 * Records a callback's result. A success publishes the fields that the callback has
 * stored, and never overwrites an earlier error.
 */
static void nq_mcast_report(struct nq_mcast *mc, int status)
{
	if (status)
		atomic_set(&mc->status, status);
	else
		atomic_cmpxchg(&mc->status, -EINPROGRESS, 0);
	mc->wake();
}

static void nq_mcast_device_removal(struct nq_device_ref *dev_ref)
{
	nq_mcast_report(container_of(dev_ref, struct nq_mcast, dev_ref), -ENODEV);
}

static int nq_mcast_cm_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nq_mcast *mc = id->context;

	switch (event->event) {
	case RDMA_CM_EVENT_MULTICAST_JOIN:
		rdma_copy_ah_attr(&mc->route, &event->param.ud.ah_attr);
		mc->qkey = event->param.ud.qkey;
		nq_mcast_report(mc, 0);
		break;
	case RDMA_CM_EVENT_MULTICAST_ERROR:
		/* The status is 0 where the CM found no GID for the source. */
		nq_mcast_report(mc, event->status ?: -EADDRNOTAVAIL);
		break;
	case RDMA_CM_EVENT_ADDR_CHANGE:
		nq_mcast_report(mc, -ENETRESET);
		break;
	case RDMA_CM_EVENT_DEVICE_REMOVAL:
		nq_mcast_report(mc, -ENODEV);
		break;
	default:
		break;
	}
	return 0;
}

/*
 * Called with the SA's answer, and again with -ENETRESET after a port flap or when a
 * new SM asks its clients to register again. It must return 0, because any other value
 * makes the core free @sa while the owner still points to it.
 */
static int nq_mcast_sa_event(int status, struct ib_sa_multicast *sa)
{
	struct nq_mcast *mc = sa->context;

	if (!status) {
		mc->qkey = be32_to_cpu(sa->rec.qkey);
		status = ib_init_ah_from_mcmember(mc->id->device, mc->id->port_num, &sa->rec,
						  NULL, IB_GID_TYPE_IB, &mc->route);
	}
	nq_mcast_report(mc, status);
	return 0;
}

/* Computes the MGID that IPoIB gives the group: its hardware address without the QPN. */
static void nq_mcast_ipoib_mgid(const struct nq_mcast *mc, union ib_gid *mgid)
{
	const struct sockaddr_in6 *in6 = (const struct sockaddr_in6 *)&mc->group;
	const struct sockaddr_in *in = (const struct sockaddr_in *)&mc->group;
	const unsigned char *broadcast = mc->id->route.addr.dev_addr.broadcast;
	char mapped[MAX_ADDR_LEN];

	if (mc->group.ss_family == AF_INET)
		ip_ib_mc_map(in->sin_addr.s_addr, broadcast, mapped);
	else
		ipv6_ib_mc_map(&in6->sin6_addr, broadcast, mapped);
	memcpy(mgid, mapped + 4, sizeof(*mgid));
}

static int nq_mcast_join_sa(struct nq_mcast *mc, const char **problem)
{
	struct rdma_dev_addr *dev_addr = &mc->id->route.addr.dev_addr;
	struct ib_sa_mcmember_rec broadcast, rec;
	union ib_gid mgid, port_gid;
	struct ib_sa_multicast *sa;
	ib_sa_comp_mask mask;

	/* While IPoIB's own join is in progress, the record exists but is blank or stale. */
	ib_addr_get_mgid(dev_addr, &mgid);
	if (ib_sa_get_mcmember_rec(mc->id->device, mc->id->port_num, &mgid, &broadcast) ||
	    !broadcast.join_state) {
		*problem = "IPoIB has not joined its broadcast group yet";
		return -EAGAIN;
	}

	nq_mcast_ipoib_mgid(mc, &mgid);
	rdma_addr_get_sgid(dev_addr, &port_gid);
	mask = nq_mcast_record(&broadcast, &mgid, &port_gid,
			       cpu_to_be16(ib_addr_get_pkey(dev_addr)), &rec);

	ib_sa_register_client(&mc->sa_client);
	sa = ib_sa_join_multicast(&mc->sa_client, mc->id->device, mc->id->port_num, &rec, mask,
				  GFP_KERNEL, nq_mcast_sa_event, mc);
	if (IS_ERR(sa)) {
		ib_sa_unregister_client(&mc->sa_client);
		return PTR_ERR(sa);
	}
	mc->sa = sa;
	return 0;
}

static int nq_mcast_request_join(struct nq_mcast *mc, const char **problem)
{
	struct rdma_cm_id *id = mc->id;

	if (rdma_cap_ib_mcast(id->device, id->port_num))
		return nq_mcast_join_sa(mc, problem);

	if (!rdma_protocol_roce(id->device, id->port_num)) {
		*problem = "iWARP has no multicast";
		return -EOPNOTSUPP;
	}
	if (mc->group.ss_family != AF_INET) {
		*problem = "RoCE needs an IPv4 group";
		return -EAFNOSUPPORT;
	}
	/* A send-only join needs no IGMP, so neither joining nor leaving takes the RTNL. */
	return rdma_join_multicast(id, (struct sockaddr *)&mc->group,
				   BIT(SENDONLY_FULLMEMBER_JOIN), NULL);
}

static int nq_mcast_bind(struct nq_mcast *mc)
{
	struct rdma_cm_id *id;
	int err;

	id = rdma_create_id(&init_net, nq_mcast_cm_event, mc, RDMA_PS_UDP, IB_QPT_UD);
	if (IS_ERR(id))
		return PTR_ERR(id);
	mc->id = id;

	/* A loopback address binds without a device. */
	err = rdma_bind_addr(id, (struct sockaddr *)&mc->source);
	if (err || !id->device)
		return err ?: -ENODEV;
	return nq_device_get(&mc->dev_ref, id->device, nq_mcast_device_removal);
}

void nq_mcast_init(struct nq_mcast *mc, const struct sockaddr_storage *group,
		   void (*wake)(void), unsigned long now)
{
	memset(mc, 0, sizeof(*mc));
	mc->group = *group;
	mc->wake = wake;
	mc->deadline = now;
	mc->backoff = NQ_MCAST_MIN_BACKOFF;
}

/* Does nothing unless @mc is idle and its back-off has expired. */
void nq_mcast_join(struct nq_mcast *mc, const struct sockaddr_storage *source,
		   unsigned long now)
{
	const char *problem = "the join could not be sent";
	int err;

	if (mc->state != NQ_MCAST_IDLE || time_before(now, mc->deadline))
		return;

	mc->source = *source;
	mc->state = NQ_MCAST_JOINING;
	atomic_set(&mc->status, -EINPROGRESS);

	err = nq_mcast_bind(mc);
	if (err)
		problem = "the source address has no usable RDMA device";
	else
		err = nq_mcast_request_join(mc, &problem);
	if (err)
		nq_mcast_fail(mc, err, problem, now);
}

static const char *nq_mcast_error_text(const struct nq_mcast *mc, int status)
{
	if (status == -ENODEV)
		return "the device is going away";
	if (status == -ENETRESET)
		return "the link or its subnet manager has changed";
	if (mc->sa && status == -ETIMEDOUT)
		return "the subnet administrator does not answer";
	if (mc->sa && status == -EINVAL)
		return "the subnet administrator refuses the join; see nvmeqos mcast check";
	return "the join failed";
}

static void nq_mcast_finish_send(struct nq_mcast *mc, unsigned long now)
{
	int err = nq_mcast_sender_poll(mc);

	if (!err) {
		mc->state = NQ_MCAST_MEMBER;
		mc->backoff = NQ_MCAST_MIN_BACKOFF;
		mc->problem = NULL;
	} else if (err != -EINPROGRESS) {
		nq_mcast_fail(mc, err, "sending failed", now);
	} else if (time_after_eq(now, mc->deadline)) {
		nq_mcast_fail(mc, -ETIMEDOUT, "sending is stuck", now);
	}
}

/*
 * Acts on what the callbacks have reported. A send completion does not wake the owner,
 * so call this repeatedly while the state is NQ_MCAST_SENDING.
 */
void nq_mcast_advance(struct nq_mcast *mc, unsigned long now)
{
	int status = atomic_read_acquire(&mc->status);

	if (mc->state == NQ_MCAST_IDLE || status == -EINPROGRESS)
		return;

	if (status) {
		nq_mcast_fail(mc, status, nq_mcast_error_text(mc, status), now);
	} else if (mc->state == NQ_MCAST_JOINING) {
		mc->state = NQ_MCAST_MEMBER;
		status = nq_mcast_sender_open(mc);
		if (status)
			nq_mcast_fail(mc, status, "the device gives no datagram QP", now);
	} else if (mc->state == NQ_MCAST_SENDING) {
		nq_mcast_finish_send(mc, now);
	}
}

/* The state must be NQ_MCAST_MEMBER. If @tos is unset, the group's traffic class is used. */
void nq_mcast_send(struct nq_mcast *mc, const void *data, size_t bytes, int tos,
		   unsigned long now)
{
	int err = nq_mcast_sender_post(mc, data, bytes, tos);

	mc->state = NQ_MCAST_SENDING;
	mc->deadline = now + NQ_MCAST_SEND_TIMEOUT;
	if (err)
		nq_mcast_fail(mc, err, "sending failed", now);
}

/* The back-off has jitter, so that a subnet's ports do not all query a new SM at once. */
void nq_mcast_fail(struct nq_mcast *mc, int error, const char *problem, unsigned long now)
{
	nq_mcast_leave(mc);
	mc->error = error;
	mc->problem = problem;
	mc->deadline = now + mc->backoff - get_random_u32() % (mc->backoff / 4);
	mc->backoff = min(2 * mc->backoff, NQ_MCAST_MAX_BACKOFF);
}

/* May be called in any state. After it returns, no callback is running or will run. */
void nq_mcast_leave(struct nq_mcast *mc)
{
	if (mc->state == NQ_MCAST_IDLE)
		return;

	nq_mcast_sender_close(mc);
	if (mc->sa) {
		ib_sa_free_multicast(mc->sa);
		ib_sa_unregister_client(&mc->sa_client);
		mc->sa = NULL;
	}
	if (mc->id)
		rdma_destroy_id(mc->id);
	mc->id = NULL;
	rdma_destroy_ah_attr(&mc->route);
	nq_device_put(&mc->dev_ref);
	mc->state = NQ_MCAST_IDLE;
}
