/* SPDX-License-Identifier: GPL-2.0 */
/* What the rest of the scheduler needs of queue.c. */
#ifndef NVMEQOS_QOS_QUEUE_H
#define NVMEQOS_QOS_QUEUE_H

#include "qos.h"

/* Needs the queue's lock. */
void nqos_queue_check_soon(struct nqos_queue *queue);

#endif /* NVMEQOS_QOS_QUEUE_H */
