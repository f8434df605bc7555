/* SPDX-License-Identifier: GPL-2.0 */
/* T10 protection information, as an RDMA device checks, adds or strips it. */
#ifndef NVMEQOS_PI_H
#define NVMEQOS_PI_H

#include <linux/nvme.h>
#include <rdma/ib_verbs.h>

/* Which signature domain has no protection information when PRACT is set. */
enum nq_pi_absent {
	NQ_PI_ABSENT_IN_MEMORY,	/* the host: its buffer has none */
	NQ_PI_ABSENT_ON_WIRE,	/* the target: the host sends none */
};

bool nq_pi_set_sig_attrs(struct nvme_command *cmd, unsigned int block_shift,
			 u8 pi_type, enum nq_pi_absent absent,
			 struct ib_sig_attrs *attrs);
u16 nq_pi_status(struct ib_mr *mr);

#endif /* NVMEQOS_PI_H */
