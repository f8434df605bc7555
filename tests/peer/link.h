/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One RDMA connection, driven step by step. Whatever goes wrong here, or takes
 * longer than PATIENCE, ends the program with a message.
 */
#ifndef PEER_LINK_H
#define PEER_LINK_H

#include <err.h>
#include <stdbool.h>
#include <time.h>
#include <rdma/rdma_cma.h>

#include "wire.h"

#define PATIENCE	240	/* seconds */
#define LINK_DEPTH	64
#define LINK_BYTES	8192

/* Outcomes beside a CM status, a work completion's status, or 0. */
enum {
	LINK_ENDED	= -1,
	LINK_HALF_OPEN	= -2,
};

/* All of it is registered, for both sides to read and write. */
struct link_memory {
	struct command received[LINK_DEPTH];
	__u8 out[LINK_BYTES];
	__u8 data[LINK_BYTES];
};

struct link {
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	struct link_memory *memory;
	unsigned int receives;
	bool ended;
};

#define END(array)	((&(array))[1])

void expect(const char *what, long actual, long expected);
void must(bool worked, const char *what);
void nap(time_t since, const char *what);

struct link *link_resolve(const char *from, const char *to, const char *service);
void link_equip(struct link *link);
void link_request(struct link *link, const void *private_data, size_t len);
int link_outcome(struct link *link);

struct rdma_cm_id *link_listen(const char *address, const char *service);
struct link *link_incoming(struct rdma_cm_id *listener, struct cm_request *request);

void link_post_receive(struct link *link);
bool link_received(struct link *link, void *message, size_t len);
int link_send(struct link *link, size_t len, const __u32 *invalidate);
int link_transfer(struct link *link, enum ibv_wr_opcode opcode, struct sgl remote);

bool link_ended(struct link *link);
void link_await_end(struct link *link, const char *why);
void link_free(struct link *link);

#endif /* PEER_LINK_H */
