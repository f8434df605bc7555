/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The generic netlink interface that lists live queues.
 *
 * Each module registers one family. NVMEQOS_CMD_GET_QUEUES is a dump with one
 * message a queue. Numbers here are ABI: add at the end, never renumber.
 */
#ifndef NVMEQOS_NETLINK_ABI_H
#define NVMEQOS_NETLINK_ABI_H

#define NVMEQOS_GENL_HOST	"nvmeqos_host"
#define NVMEQOS_GENL_TARGET	"nvmeqos_target"
#define NVMEQOS_GENL_VERSION	1

enum nvmeqos_genl_cmd {
	NVMEQOS_CMD_UNSPEC,
	NVMEQOS_CMD_GET_QUEUES,
};

enum nvmeqos_queue_kind {
	NVMEQOS_QUEUE_ADMIN,
	NVMEQOS_QUEUE_IO,
	NVMEQOS_QUEUE_READ,		/* host only */
	NVMEQOS_QUEUE_POLL,		/* host only */
};

/* An attribute whose value is not known, or does not apply, is left out. */
enum nvmeqos_genl_attr {
	NVMEQOS_A_UNSPEC,
	NVMEQOS_A_PAD,
	NVMEQOS_A_QID,			/* u16 */
	NVMEQOS_A_KIND,			/* u8, enum nvmeqos_queue_kind */
	NVMEQOS_A_DEPTH,		/* u32, commands the queue holds */
	NVMEQOS_A_INSTANCE,		/* u32, the N of nvmeN; host only */
	NVMEQOS_A_PORTID,		/* u16; target only */
	NVMEQOS_A_CNTLID,		/* u16 */
	NVMEQOS_A_SUBSYSNQN,		/* string, chosen by the peer */
	NVMEQOS_A_HOSTNQN,		/* string, chosen by the peer */
	NVMEQOS_A_CLASS,		/* string; the target's I/O queues only */
	NVMEQOS_A_LOCAL_ADDR,		/* struct sockaddr_storage */
	NVMEQOS_A_PEER_ADDR,		/* struct sockaddr_storage */
	NVMEQOS_A_DEVICE,		/* string, the RDMA device */
	NVMEQOS_A_QPN,			/* u32 */
	NVMEQOS_A_PEER_QPN,		/* u32 */
	NVMEQOS_A_TOS_ASKED,		/* s32, -1 if nothing was asked for */
	NVMEQOS_A_TOS_QP,		/* u8, what the QP reports */
	NVMEQOS_A_TOS_PEER,		/* u8, the host's mark; target only */

	/* What the queue asked the device for: see sizing.h. */
	NVMEQOS_A_SEND_WRS,		/* u32 */
	NVMEQOS_A_RECV_WRS,		/* u32 */
	NVMEQOS_A_SEND_SGES,		/* u32 */
	NVMEQOS_A_RECV_SGES,		/* u32 */
	NVMEQOS_A_CQES,			/* u32 */
	NVMEQOS_A_MRS,			/* u32 */
	NVMEQOS_A_BUFFER_BYTES,		/* u64, pinned for capsules */

	__NVMEQOS_A_COUNT,
	NVMEQOS_A_MAX = __NVMEQOS_A_COUNT - 1,
};

#endif /* NVMEQOS_NETLINK_ABI_H */
