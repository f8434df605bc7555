/* SPDX-License-Identifier: GPL-2.0 */
#ifndef NVMEQOS_ADDRESS_H
#define NVMEQOS_ADDRESS_H

#include <net/ipv6.h>

/*
 * Returns true if two IP addresses are equal, ignoring their ports. If @wanted is
 * link-local and has no scope id, it matches on any interface.
 */
static inline bool nq_address_matches(const struct sockaddr_storage *wanted,
				      const struct sockaddr_storage *addr)
{
	const struct sockaddr_in6 *wanted6 = (const void *)wanted, *addr6 = (const void *)addr;
	const struct sockaddr_in *wanted4 = (const void *)wanted, *addr4 = (const void *)addr;

	if (wanted->ss_family != addr->ss_family)
		return false;
	if (wanted->ss_family != AF_INET6)
		return wanted4->sin_addr.s_addr == addr4->sin_addr.s_addr;
	return ipv6_addr_equal(&wanted6->sin6_addr, &addr6->sin6_addr) &&
	       (!wanted6->sin6_scope_id || wanted6->sin6_scope_id == addr6->sin6_scope_id);
}

/* Compares two IP addresses as memcmp() does, ignoring their ports. */
static inline int nq_address_compare(const struct sockaddr_storage *a,
				     const struct sockaddr_storage *b)
{
	const struct sockaddr_in6 *a6 = (const void *)a, *b6 = (const void *)b;
	const struct sockaddr_in *a4 = (const void *)a, *b4 = (const void *)b;

	if (a->ss_family != b->ss_family)
		return a->ss_family - b->ss_family;
	if (a->ss_family != AF_INET6)
		return memcmp(&a4->sin_addr, &b4->sin_addr, sizeof(a4->sin_addr));
	return ipv6_addr_cmp(&a6->sin6_addr, &b6->sin6_addr) ?:
	       memcmp(&a6->sin6_scope_id, &b6->sin6_scope_id, sizeof(a6->sin6_scope_id));
}

#endif /* NVMEQOS_ADDRESS_H */
