/* SPDX-License-Identifier: GPL-2.0 */
/* The list of live queues that user space can dump. */
#ifndef NVMEQOS_NETLINK_H
#define NVMEQOS_NETLINK_H

#include <rdma/rdma_cm.h>

#include "netlink_abi.h"
#include "sizing.h"

/*
 * A queue as the dump shows it. The owner fills it in, and keeps everything that it
 * points to valid until it is unpublished. A negative number means "does not apply".
 */
struct nq_queue_info {
	u32 index;			/* 0 while it is not published */
	struct rdma_cm_id *id;
	struct ib_qp *qp;
	const struct nq_queue_size *size;
	const char *subsysnqn;
	const char *hostnqn;
	const char *class_name;		/* or NULL */
	enum nvmeqos_queue_kind kind;
	int instance;
	int portid;
	int tos_asked;
	int tos_qp;
	int tos_peer;
	u32 peer_qpn;
	u16 qid;
	u16 depth;
	u16 cntlid;
};

int nq_info_publish(struct nq_queue_info *info);
void nq_info_set_class(struct nq_queue_info *info, const char *class_name);
void nq_info_unpublish(struct nq_queue_info *info);

int nq_netlink_init(const char *family_name);
void nq_netlink_exit(void);

#endif /* NVMEQOS_NETLINK_H */
