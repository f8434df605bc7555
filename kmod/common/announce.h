/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The announcement that a target port sends to its multicast group. It is the whole
 * payload of one unreliable datagram. The tool includes this header too; see
 * Documentation/announcements.md.
 */
#ifndef NVMEQOS_ANNOUNCE_H
#define NVMEQOS_ANNOUNCE_H

#include <linux/types.h>

/* "NQOS". IPoIB reads the first two bytes as an EtherType, which it does not know. */
#define NVMEQOS_ANNOUNCE_MAGIC		0x4e514f53
#define NVMEQOS_ANNOUNCE_VERSION	1

/* The optional fields. If a field's bit is clear, it is sent as 0 and ignored on receipt. */
enum nvmeqos_announce_field {
	NVMEQOS_ANNOUNCE_HAS_TOS	= 0x1,
	NVMEQOS_ANNOUNCE_HAS_POLICY	= 0x2,
};

/* The values of ADRFAM in a discovery log page. */
enum nvmeqos_announce_family {
	NVMEQOS_ANNOUNCE_IPV4		= 1,
	NVMEQOS_ANNOUNCE_IPV6		= 2,
};

enum nvmeqos_announce_policy {
	NVMEQOS_ANNOUNCE_OVERRIDE,
	NVMEQOS_ANNOUNCE_FALLBACK,
	NVMEQOS_ANNOUNCE_REQUIRE,
};

struct nvmeqos_announcement {
	__be32	magic;
	__u8	version;
	__u8	family;
	__be16	mask;
	__be16	lifetime;	/* in seconds; 0 withdraws the port */
	__be16	portid;
	__be16	service;
	__u8	tos;
	__u8	policy;
	__u8	address[16];	/* IPv4 uses the first four */
};

#endif /* NVMEQOS_ANNOUNCE_H */
