// SPDX-License-Identifier: GPL-2.0
/* Parses a group's address, and finds the local address that sends to it. */
#include <linux/inet.h>
#include <linux/inetdevice.h>
#include <net/ipv6.h>
#include <net/route.h>

#include "compat.h"
#include "mcast.h"

/* Accepts a multicast address without a port. An empty string gives AF_UNSPEC. */
int nq_mcast_parse_group(const char *text, struct sockaddr_storage *group)
{
	struct sockaddr_in6 *in6 = (struct sockaddr_in6 *)group;
	struct sockaddr_in *in = (struct sockaddr_in *)group;
	char plain[INET_ADDRSTRLEN];

	memset(group, 0, sizeof(*group));
	if (!*text)
		return 0;

	if (in4_pton(text, -1, (u8 *)&in->sin_addr, -1, NULL)) {
		/* in4_pton() lets "239..1.1" and "239.1.1.1:80" pass. */
		snprintf(plain, sizeof(plain), "%pI4", &in->sin_addr);
		in->sin_family = AF_INET;
		return !strcmp(plain, text) && ipv4_is_multicast(in->sin_addr.s_addr) ? 0 : -EINVAL;
	}

	memset(group, 0, sizeof(*group));
	in6->sin6_family = AF_INET6;
	return in6_pton(text, -1, in6->sin6_addr.s6_addr, '\0', NULL) &&
	       ipv6_addr_is_multicast(&in6->sin6_addr) ? 0 : -EINVAL;
}

static __be32 nq_mcast_routed_source(const struct sockaddr_in *group)
{
	struct flowi4 flow = { .daddr = group->sin_addr.s_addr };
	struct rtable *route = ip_route_output_key(&init_net, &flow);

	if (IS_ERR(route))
		return 0;
	ip_rt_put(route);
	return flow.saddr;
}

/* inet_select_addr() is not used, because it may return another interface's address. */
static __be32 nq_mcast_first_ipv4(int ifindex)
{
	struct in_device *in_dev = NULL;
	struct in_ifaddr *first = NULL;
	struct net_device *netdev;
	__be32 address = 0;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(&init_net, ifindex);
	if (netdev)
		in_dev = __in_dev_get_rcu(netdev);
	if (in_dev)
		first = rcu_dereference(in_dev->ifa_list);
	if (first)
		address = first->ifa_local;
	rcu_read_unlock();
	return address;
}

/*
 * Finds the @source address from which a listener on @local reaches @group, which is
 * usually @local itself. Returns NULL on success, or else the reason as text.
 */
const char *nq_mcast_find_source(const struct sockaddr_storage *local,
				 const struct sockaddr_storage *group,
				 struct sockaddr_storage *source)
{
	struct sockaddr_in6 *in6 = (struct sockaddr_in6 *)source;
	struct sockaddr_in *in = (struct sockaddr_in *)source;
	struct rdma_dev_addr dev_addr = { .net = &init_net };

	*source = *local;
	in->sin_port = 0;	/* The port has the same offset in both families. */

	if (inet_addr_is_any(source)) {
		if (local->ss_family != AF_INET || group->ss_family != AF_INET)
			return "a wildcard address and its group must both be IPv4";
		in->sin_addr.s_addr = nq_mcast_routed_source((const struct sockaddr_in *)group);
		return in->sin_addr.s_addr ? NULL : "a wildcard address needs a route to the group";
	}

	if (local->ss_family == AF_INET6 && ipv6_addr_type(&in6->sin6_addr) & IPV6_ADDR_LINKLOCAL)
		dev_addr.bound_dev_if = in6->sin6_scope_id;
	if (rdma_translate_ip((struct sockaddr *)source, &dev_addr))
		return "no interface has the address";
	if (local->ss_family == AF_INET || group->ss_family == AF_INET6)
		return NULL;

	/* On RoCE the datagram is an IP packet of the group's family. */
	memset(source, 0, sizeof(*source));
	in->sin_family = AF_INET;
	in->sin_addr.s_addr = nq_mcast_first_ipv4(dev_addr.bound_dev_if);
	return in->sin_addr.s_addr ? NULL : "an IPv4 group needs an IPv4 address on the interface";
}
