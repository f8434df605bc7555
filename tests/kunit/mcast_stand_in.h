/* SPDX-License-Identifier: GPL-2.0 */
/*
 * mcast.c, compiled against one make-believe InfiniBand port. Each call that
 * would reach the CM, the SA or the device is replaced, and takes notes.
 */
#ifndef NVMEQOS_MCAST_STAND_IN_H
#define NVMEQOS_MCAST_STAND_IN_H

#include "../../kmod/common/mcast.h"

struct fabric {
	struct nq_mcast mc;
	struct ib_device device;
	struct ib_port_data ports[2];
	struct rdma_cm_id id;
	struct ib_sa_mcmember_rec broadcast;
	struct ib_sa_multicast request;		/* the last join */

	/* What the next call returns. */
	int bind_error, hold_error, cache_error, join_error, route_error;
	int open_error, post_error, poll_error;
	bool answers_at_once;

	/* What is held just now, and whether anything outlived what it depends on. */
	int ids, holds, clients, members, senders;
	bool out_of_order;
	int joins, wakes;
};

static struct fabric *fabric;

static struct rdma_cm_id *fake_create_id(struct net *net, rdma_cm_event_handler handler,
					 void *context, enum rdma_ucm_port_space space,
					 enum ib_qp_type type)
{
	fabric->ids++;
	fabric->id.event_handler = handler;
	fabric->id.context = context;
	return &fabric->id;
}

static void fake_destroy_id(struct rdma_cm_id *id)
{
	fabric->out_of_order |= fabric->members || fabric->senders;
	fabric->ids--;
}

static int fake_get_record(struct ib_device *device, u32 port, union ib_gid *mgid,
			   struct ib_sa_mcmember_rec *rec)
{
	*rec = fabric->broadcast;
	return memcmp(mgid, &rec->mgid, sizeof(*mgid)) ? -EADDRNOTAVAIL : fabric->cache_error;
}

static struct ib_sa_multicast *fake_join(struct ib_sa_client *client, struct ib_device *device,
					 u32 port, struct ib_sa_mcmember_rec *rec,
					 ib_sa_comp_mask mask, gfp_t gfp,
					 int (*callback)(int, struct ib_sa_multicast *),
					 void *context)
{
	fabric->joins++;
	if (fabric->join_error)
		return ERR_PTR(fabric->join_error);

	fabric->members++;
	fabric->request = (struct ib_sa_multicast) { *rec, mask, callback, context };
	if (fabric->answers_at_once)
		callback(0, &fabric->request);
	return &fabric->request;
}

static void fake_unregister_client(struct ib_sa_client *client)
{
	fabric->out_of_order |= fabric->members;
	fabric->clients--;
}

int nq_device_get(struct nq_device_ref *dev_ref, struct ib_device *device,
		  void (*on_removal)(struct nq_device_ref *dev_ref))
{
	if (!fabric->hold_error) {
		*dev_ref = (struct nq_device_ref) { .device = device, .on_removal = on_removal };
		fabric->holds++;
	}
	return fabric->hold_error;
}

void nq_device_put(struct nq_device_ref *dev_ref)
{
	fabric->out_of_order |= fabric->members || fabric->senders;
	fabric->holds -= !!dev_ref->device;
	dev_ref->device = NULL;
}

int nq_mcast_sender_open(struct nq_mcast *mc)
{
	fabric->senders++;
	return fabric->open_error;
}

int nq_mcast_sender_post(struct nq_mcast *mc, const void *data, size_t bytes, int tos)
{
	return fabric->post_error;
}

int nq_mcast_sender_poll(struct nq_mcast *mc)
{
	return fabric->poll_error;
}

void nq_mcast_sender_close(struct nq_mcast *mc)
{
	fabric->senders = 0;
}

#undef rdma_create_id
#define rdma_create_id					fake_create_id
#define rdma_destroy_id					fake_destroy_id
#define rdma_bind_addr(...)				(fabric->bind_error)
#define rdma_join_multicast(...)			(-EPROTO)
#define ib_sa_register_client(...)			(fabric->clients++)
#define ib_sa_unregister_client				fake_unregister_client
#define ib_sa_get_mcmember_rec				fake_get_record
#define ib_sa_join_multicast				fake_join
#define ib_sa_free_multicast(...)			(fabric->members--)
#define ib_init_ah_from_mcmember(...)			(fabric->route_error)

#include "../../kmod/common/mcast.c"

#endif /* NVMEQOS_MCAST_STAND_IN_H */
