/* SPDX-License-Identifier: GPL-2.0 */
/* A controller with one I/O queue and one namespace, for the programs to alter. */
#ifndef PEER_TARGET_H
#define PEER_TARGET_H

#include <stdatomic.h>

#include "link.h"

#define TARGET_NQN	"nqn.2014-08.org.example:broken-target"
#define TARGET_SERVICE	"4421"
#define TARGET_BYTE	0x5a	/* all that the namespace ever holds */

struct target {
	struct rdma_cm_id *listener;
	/* Sees each read and write first. Returns true if it has dealt with it. */
	bool (*intercept)(struct link *link, const struct command *cmd);
	/* The same for the admin queue's commands, if set. */
	bool (*intercept_admin)(struct link *link, const struct command *cmd);
	bool reject;
	atomic_int associations;	/* how often the I/O queue has connected */
	_Atomic __u16 event_id;		/* the command that waits for an event */
	__u32 cc;
};

void *target_serve(void *target);
int target_move_data(struct link *link, const struct command *cmd);
void target_answer(struct link *link, __u16 id, __u64 result, __u16 status);
int target_respond(struct link *link, struct response response, size_t len,
		   const __u32 *invalidate);

#endif /* PEER_TARGET_H */
