// SPDX-License-Identifier: GPL-2.0
/* An enabled nvmet port: its limits, and its listening CM id. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inet.h>

#include "target.h"
#include "announce.h"

/* iWARP rejects requests beyond the backlog, and a host may connect all its queues at once. */
#define NQT_BACKLOG		1024
#define NQT_RELISTEN_DELAY	HZ
#define NQT_DEFAULT_DEPTH	128

struct nqt_port {
	struct nvmet_port *nvmet;
	struct list_head entry;
	struct sockaddr_storage addr;
	struct rdma_cm_id *listener;	/* NULL while the address has no device */
	int listener_tos;
	struct delayed_work relisten_work;
	struct nqt_announcer *announcer;
};

/*
 * Protects the list of enabled ports, their listeners and their announcers. It is held
 * while a listener is destroyed, so CM handlers must not take it.
 */
static DEFINE_MUTEX(ports_lock);
static LIST_HEAD(ports);

/*
 * A new id inherits its listener's handler and context. The CM holds the listener's
 * handler lock during the call, so the port cannot be freed.
 */
static int nqt_listener_event(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct nqt_port *port = id->context;

	if (event->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		return nqt_cm_connect_request(port->nvmet, id, event);

	/* The address may have moved to another device, or may return to this one. */
	if (event->event == RDMA_CM_EVENT_ADDR_CHANGE ||
	    event->event == RDMA_CM_EVENT_DEVICE_REMOVAL)
		mod_delayed_work(system_dfl_wq, &port->relisten_work, 0);
	return 0;
}

static void nqt_port_stop_listening(struct nqt_port *port)
{
	if (port->listener)
		rdma_destroy_id(port->listener);
	port->listener = NULL;
}

static int nqt_port_listen(struct nqt_port *port)
{
	struct rdma_cm_id *id;
	int err;

	lockdep_assert_held(&ports_lock);

	id = rdma_create_id(&init_net, nqt_listener_event, port, RDMA_PS_TCP, IB_QPT_RC);
	if (IS_ERR(id))
		return PTR_ERR(id);

	/* On iWARP, accepted connections inherit the listener's mark. */
	port->listener_tos = nqt_port_marks(nqt_portid(port->nvmet)).tos;
	if (port->listener_tos != NQ_TOS_UNSET)
		rdma_set_service_type(id, port->listener_tos);

	/* With afonly, an IPv4 and an IPv6 port can use the same port number. */
	err = rdma_set_afonly(id, 1) ?:
	      rdma_bind_addr(id, (struct sockaddr *)&port->addr) ?:
	      rdma_listen(id, NQT_BACKLOG);
	if (err)
		rdma_destroy_id(id);
	else
		port->listener = id;
	return err;
}

/* A port is announced only while it listens. */
static void nqt_port_announce(struct nqt_port *port)
{
	nqt_announce(&port->announcer, nqt_portid(port->nvmet),
		     port->listener ? &port->listener->route.addr.src_addr : NULL);
}

/* Connected queues are left alone: they get their own CM events. */
static void nqt_port_relisten(struct nqt_port *port)
{
	bool was_listening = port->listener;
	int err;

	nqt_port_stop_listening(port);
	err = nqt_port_listen(port);
	nqt_port_announce(port);
	if (err)
		queue_delayed_work(system_dfl_wq, &port->relisten_work, NQT_RELISTEN_DELAY);

	if (err && was_listening)
		pr_warn("port %u: cannot listen on %pISpcs for now: %d\n",
			nqt_portid(port->nvmet), &port->addr, err);
	else if (!err && !was_listening)
		pr_info("port %u: listening again\n", nqt_portid(port->nvmet));
}

static void nqt_relisten_work(struct work_struct *work)
{
	struct nqt_port *port =
		container_of(to_delayed_work(work), struct nqt_port, relisten_work);

	mutex_lock(&ports_lock);
	if (!list_empty(&port->entry))
		nqt_port_relisten(port);
	mutex_unlock(&ports_lock);
}

/*
 * Only RoCE reports a host's mark. A port that is not bound to one device, such as a
 * wildcard, may get RoCE connections, so it counts as seeing the mark.
 */
static bool nqt_port_sees_host_tos(struct nqt_port *port)
{
	struct rdma_cm_id *id = port->listener;

	return !id || !id->device || rdma_protocol_roce(id->device, id->port_num);
}

bool nqt_port_can_require(u16 portid)
{
	struct nqt_port *port;
	bool can = true;

	mutex_lock(&ports_lock);
	list_for_each_entry(port, &ports, entry)
		if (nqt_portid(port->nvmet) == portid && !nqt_port_sees_host_tos(port))
			can = false;
	mutex_unlock(&ports_lock);
	return can;
}

static void nqt_port_update_listener_tos(struct nqt_port *port, int tos)
{
	struct rdma_cm_id *id = port->listener;

	if (!id || tos == port->listener_tos)
		return;

	if (!id->device || rdma_protocol_iwarp(id->device, id->port_num)) {
		nqt_port_relisten(port);
	} else {
		rdma_set_service_type(id, nq_tos_or(tos, 0));
		port->listener_tos = tos;
	}
}

void nqt_port_settings_changed(u16 portid)
{
	struct nqt_port *port;

	mutex_lock(&ports_lock);
	list_for_each_entry(port, &ports, entry) {
		if (nqt_portid(port->nvmet) != portid)
			continue;
		nqt_port_update_listener_tos(port, nqt_port_marks(portid).tos);
		nqt_port_announce(port);
	}
	mutex_unlock(&ports_lock);
}

/* Sets a port parameter to @preferred if nvmet left it negative, or else clamps it to @limit. */
static void nqt_port_default_or_clamp(struct nvmet_port *nvmet, const char *name, int *value,
				      int preferred, int limit)
{
	if (!value)
		return;

	if (*value > limit)
		pr_warn("port %u: %s %d reduced to %d\n", nqt_portid(nvmet), name, *value, limit);
	*value = *value < 0 ? preferred : min(*value, limit);
}

static int nqt_port_parse_address(struct nqt_port *port)
{
	struct nvmf_disc_rsp_page_entry *given = &port->nvmet->disc_addr;
	bool ipv4 = given->adrfam == NVMF_ADDR_FAMILY_IP4;

	if ((ipv4 || given->adrfam == NVMF_ADDR_FAMILY_IP6) &&
	    !inet_pton_with_scope(&init_net, ipv4 ? AF_INET : AF_INET6, given->traddr,
				  given->trsvcid, &port->addr))
		return 0;

	pr_err("port %u: \"%s\", service \"%s\", is not an address of addr_adrfam, which must be ipv4 or ipv6\n",
	       nqt_portid(port->nvmet), given->traddr, given->trsvcid);
	return -EINVAL;
}

static int nqt_port_start(struct nqt_port *port)
{
	u16 portid = nqt_portid(port->nvmet);
	int err = nqt_port_listen(port);

	if (err) {
		pr_err("port %u: cannot listen on %pISpcs: %d%s\n", portid, &port->addr, err,
		       err == -ENODEV ? " (no RDMA device has that address)" : "");
		return err;
	}
	if (nqt_port_marks(portid).policy == NQT_TOS_REQUIRE && !nqt_port_sees_host_tos(port)) {
		pr_err("port %u: tos_policy \"require\" needs RoCE\n", portid);
		return -EOPNOTSUPP;
	}
	if (port->listener->device)
		nqt_port_limit_to_device(port->nvmet, port->listener->device);

	list_add(&port->entry, &ports);
	pr_info("port %u: listening on %pISpcs\n", portid, &port->addr);
	nqt_port_announce(port);
	return 0;
}

int nqt_port_add(struct nvmet_port *nvmet)
{
	struct nqt_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int err;

	if (!port)
		return -ENOMEM;

	nvmet->priv = port;
	port->nvmet = nvmet;
	INIT_LIST_HEAD(&port->entry);
	INIT_DELAYED_WORK(&port->relisten_work, nqt_relisten_work);

	nqt_port_default_or_clamp(nvmet, "param_inline_data_size", &nvmet->inline_data_size,
				  PAGE_SIZE, max_t(int, NQ_MAX_INLINE_BYTES, PAGE_SIZE));
	nqt_port_default_or_clamp(nvmet, "param_max_queue_size", nq_port_max_queue_size(nvmet),
				  NQT_DEFAULT_DEPTH, NVME_RDMA_MAX_QUEUE_SIZE);

	mutex_lock(&ports_lock);
	err = nqt_port_parse_address(port) ?: nqt_port_start(port);
	mutex_unlock(&ports_lock);
	if (err)
		nqt_port_remove(nvmet);
	return err;
}

/*
 * We cannot wait for the queues here, because a Connect command may be waiting for the
 * lock that our caller holds. nvmet flushes nvmet_wq before it frees the port, and that
 * waits for them.
 */
void nqt_port_remove(struct nvmet_port *nvmet)
{
	struct nqt_port *port = nvmet->priv;

	mutex_lock(&ports_lock);
	list_del_init(&port->entry);
	nqt_port_stop_listening(port);
	nqt_port_announce(port);
	mutex_unlock(&ports_lock);

	cancel_delayed_work_sync(&port->relisten_work);
	nqt_close_port_queues(nvmet);
	nvmet->priv = NULL;
	kfree(port);
}

/* A host cannot connect to a wildcard, so report the address that it connected to. */
void nqt_port_discovery_address(struct nvmet_req *req, struct nvmet_port *nvmet,
				char *traddr)
{
	struct nqt_port *port = nvmet->priv;

	if (port && inet_addr_is_any(&port->addr))
		snprintf(traddr, NVMF_TRADDR_SIZE, "%pISc",
			 &to_nqt_cmd(req)->queue->id->route.addr.src_addr);
	else
		strscpy_pad(traddr, nvmet->disc_addr.traddr, NVMF_TRADDR_SIZE);
}
