/* SPDX-License-Identifier: GPL-2.0 */
/* Membership of a multicast group, for sending to it. */
#ifndef NVMEQOS_MCAST_H
#define NVMEQOS_MCAST_H

#include <rdma/ib_sa.h>

#include "device.h"

#define NQ_MCAST_MIN_BACKOFF	(1UL * HZ)
#define NQ_MCAST_MAX_BACKOFF	(16UL * HZ)
#define NQ_MCAST_SEND_TIMEOUT	(3UL * HZ)
#define NQ_MCAST_MAX_BYTES	64

/*
 * IDLE -> JOINING -> MEMBER <-> SENDING. Any failure leads back to IDLE, where no
 * resources are held. The next join then waits for a back-off that doubles each time.
 *
 * There is no lock. A single owner makes every call, from a context that may sleep, and
 * no call waits for the fabric. Callbacks store their result in @status and wake the
 * owner, which then calls nq_mcast_advance().
 */
enum nq_mcast_state {
	NQ_MCAST_IDLE,
	NQ_MCAST_JOINING,
	NQ_MCAST_MEMBER,
	NQ_MCAST_SENDING,
};

/* A UD QP with room for one datagram. Its CQ is polled, so it has no completion handler. */
struct nq_mcast_sender {
	struct ib_pd *pd;
	struct ib_cq *cq;
	struct ib_ah *ah;
	struct nq_dma_area buffer;
};

struct nq_mcast {
	struct sockaddr_storage group;
	struct sockaddr_storage source;	/* the local address that the join is for */
	void (*wake)(void);		/* must not sleep */

	enum nq_mcast_state state;
	/* -EINPROGRESS, then 0 once joined. An error stays until the next join. */
	atomic_t status;
	unsigned long deadline;		/* end of the back-off, or the send's timeout */
	unsigned long backoff;
	/* Why the last attempt failed. NULL once a datagram has gone out. */
	const char *problem;
	int error;

	struct rdma_cm_id *id;
	struct nq_device_ref dev_ref;
	struct ib_sa_client sa_client;
	struct ib_sa_multicast *sa;	/* InfiniBand only */
	struct rdma_ah_attr route;	/* these two are valid once @status is 0 */
	u32 qkey;
	struct nq_mcast_sender sender;
};

/* mcast.c */
void nq_mcast_init(struct nq_mcast *mc, const struct sockaddr_storage *group,
		   void (*wake)(void), unsigned long now);
void nq_mcast_join(struct nq_mcast *mc, const struct sockaddr_storage *source,
		   unsigned long now);
void nq_mcast_advance(struct nq_mcast *mc, unsigned long now);
void nq_mcast_send(struct nq_mcast *mc, const void *data, size_t bytes, int tos,
		   unsigned long now);
void nq_mcast_fail(struct nq_mcast *mc, int error, const char *problem, unsigned long now);
void nq_mcast_leave(struct nq_mcast *mc);

/* mcast_send.c */
int nq_mcast_sender_open(struct nq_mcast *mc);
int nq_mcast_sender_post(struct nq_mcast *mc, const void *data, size_t bytes, int tos);
int nq_mcast_sender_poll(struct nq_mcast *mc);
void nq_mcast_sender_close(struct nq_mcast *mc);

/* mcast_source.c */
int nq_mcast_parse_group(const char *text, struct sockaddr_storage *group);
const char *nq_mcast_find_source(const struct sockaddr_storage *local,
				 const struct sockaddr_storage *group,
				 struct sockaddr_storage *source);

#endif /* NVMEQOS_MCAST_H */
