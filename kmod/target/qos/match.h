/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a command's class. All these functions need nqos_lock. */
#ifndef NVMEQOS_QOS_MATCH_H
#define NVMEQOS_QOS_MATCH_H

#include "class.h"
#include "index.h"

#define NQOS_DSCP_MAX	63

extern struct nqos_class *nqos_default_class;

/*
 * True if a class other than the default exists, or the default has been written to. It
 * is read without the lock.
 */
extern bool nqos_scheduling;

struct nqos_class *nqos_match(const struct nqos_queue *queue, u32 nsid);

void nqos_match_add_queue(struct nqos_queue *queue);
void nqos_match_remove_queue(struct nqos_queue *queue);
void nqos_match_add_class(struct nqos_class *class);
void nqos_match_remove_class(struct nqos_class *class);
int nqos_match_set_dscp(struct nqos_class *class, int dscp);
void nqos_match_count_listing(struct nqos_class *class, enum nqos_kind kind, int change);

#endif /* NVMEQOS_QOS_MATCH_H */
