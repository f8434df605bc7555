/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a multicast group about a port. */
#ifndef NVMEQOS_TARGET_ANNOUNCE_H
#define NVMEQOS_TARGET_ANNOUNCE_H

#include <linux/socket.h>

struct nqt_announcer;

void nqt_announce(struct nqt_announcer **announcer, u16 portid,
		  const struct sockaddr_storage *address);
void nqt_announce_exit(void);

#endif /* NVMEQOS_TARGET_ANNOUNCE_H */
