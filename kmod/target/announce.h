/* SPDX-License-Identifier: GPL-2.0 */
/* Tells a multicast group about a port. */
#ifndef NVMEQOS_TARGET_ANNOUNCE_H
#define NVMEQOS_TARGET_ANNOUNCE_H

#include <linux/socket.h>

struct nqt_announcer;

/* announce.c */
void nqt_announce(struct nqt_announcer **announcer, u16 portid,
		  const struct sockaddr_storage *address);
void nqt_announce_exit(void);

/* port_config.c */
void nqt_port_group(u16 portid, struct sockaddr_storage *group);

#endif /* NVMEQOS_TARGET_ANNOUNCE_H */
