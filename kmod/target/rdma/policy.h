/* SPDX-License-Identifier: GPL-2.0 */
/* Decides which mark a port gives a queue, and whether it accepts the queue. */
#ifndef NVMEQOS_TARGET_POLICY_H
#define NVMEQOS_TARGET_POLICY_H

#include "../../common/tos.h"

enum nqt_tos_policy {
	NQT_TOS_OVERRIDE,
	NQT_TOS_FALLBACK,
	NQT_TOS_REQUIRE,
};

struct nqt_port_marks {
	int tos;
	enum nqt_tos_policy policy;
};

/* @host_tos is NQ_TOS_UNSET if the transport does not report the host's mark. */
static inline int nqt_effective_tos(const struct nqt_port_marks *port, int host_tos)
{
	if (port->policy == NQT_TOS_FALLBACK && nq_tos_dscp(host_tos))
		return host_tos;
	return nq_tos_or(port->tos, host_tos);
}

/* Admin queues are always accepted, so that discovery works with any mark. */
static inline bool nqt_mark_is_refused(const struct nqt_port_marks *port,
				       int host_tos, u16 qid)
{
	return qid && port->policy == NQT_TOS_REQUIRE && port->tos != NQ_TOS_UNSET &&
	       nq_tos_dscp(host_tos) != nq_tos_dscp(port->tos);
}

#endif /* NVMEQOS_TARGET_POLICY_H */
