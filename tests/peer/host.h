/* SPDX-License-Identifier: GPL-2.0 */
/* A host that does as it is told, for bad_host.c to misuse. */
#ifndef PEER_HOST_H
#define PEER_HOST_H

#include "link.h"

#define HOST_DEPTH	8
#define HOST_LBA	0x40000		/* 128 MiB in, clear of the good host's blocks */
#define ANY_CONTROLLER	0xffff

struct host_config {
	const char *from;
	const char *to;
	const char *nqn;
};

extern struct host_config host_config;

struct association {
	struct link *admin;
	struct link *io;
	__u16 cntlid;
};

struct cm_request host_cm_request(__u16 qid);
struct link *host_resolve(void);
struct link *host_open(__u16 qid);

struct command host_keyed(struct link *link, __u8 opcode, __u32 bytes);
struct command host_connect_command(struct link *link, __u16 qid, __u16 cntlid);
int host_send(struct link *link, struct command cmd, size_t capsule_bytes);
int host_execute(struct link *link, struct command cmd, size_t data_bytes, __u64 *result);
int host_status(struct link *link, struct command cmd);

struct association host_associate_admin(void);
struct association host_associate(void);
void host_dissociate(struct association *a);
void host_write_block(struct link *io, __u8 fill);
void host_expect_block(struct link *io, __u8 fill);

#endif /* PEER_HOST_H */
