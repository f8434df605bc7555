/* SPDX-License-Identifier: GPL-2.0 */
/* One ceiling of one tenant, with its burst. */
#ifndef NVMEQOS_QOS_LIMIT_H
#define NVMEQOS_QOS_LIMIT_H

#include "class.h"
#include "stage.h"

/*
 * A token bucket, stored as the time at which it admits the next command. So a command
 * of any size can pass, and is charged afterwards.
 */
struct nqos_bucket {
	s64 next_at;
	u64 remainder;		/* carried between divisions, so that the rate is exact */
};

struct nqos_ceiling {
	struct nqos_stage stage;
	const struct nqos_class *class;
	enum nqos_setting setting;
	u64 set_at;			/* when the buckets' rate was set */
	struct nqos_bucket sustained;	/* holds the credit for bursts */
	struct nqos_bucket peak;
};

struct nqos_ceiling *nqos_ceiling_new(const struct nqos_class *class, enum nqos_setting setting);
void nqos_ceiling_free(struct nqos_ceiling *ceiling);
u64 nqos_ceiling_charge(enum nqos_setting setting, const struct nqos_cmd *cmd);

#endif /* NVMEQOS_QOS_LIMIT_H */
