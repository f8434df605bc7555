// SPDX-License-Identifier: GPL-2.0
/* Each link has its own CM channel, and CQs that are polled between naps. */
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "link.h"

#define RETRY_FOREVER	7

void expect(const char *what, long actual, long expected)
{
	if (actual != expected)
		errx(1, "%s: expected %ld (%#lx), got %ld (%#lx)", what, expected, expected,
		     actual, actual);
}

void must(bool worked, const char *what)
{
	if (!worked)
		err(1, "%s", what);
}

void nap(time_t since, const char *what)
{
	if (time(NULL) - since > PATIENCE)
		errx(1, "gave up waiting for %s", what);
	usleep(10000);
}

static struct addrinfo *parse_address(const char *address, const char *service)
{
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	struct addrinfo *found;

	if (getaddrinfo(address, service, &hints, &found))
		errx(2, "'%s' is not an IP address", address);
	return found;
}

static struct rdma_event_channel *new_channel(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();

	must(channel, "rdma_create_event_channel");
	return channel;
}

static struct link *new_link(struct rdma_cm_id *id)
{
	struct link *link = calloc(1, sizeof(*link));

	must(link, "calloc");
	link->id = id;
	return link;
}

static struct rdma_cm_id *new_id(void)
{
	struct rdma_cm_id *id;

	must(!rdma_create_id(new_channel(), &id, NULL, RDMA_PS_TCP), "rdma_create_id");
	return id;
}

static struct rdma_cm_event *next_event(struct rdma_cm_id *id, int seconds)
{
	struct pollfd ready = { .fd = id->channel->fd, .events = POLLIN };
	struct rdma_cm_event *event = NULL;

	if (poll(&ready, 1, seconds * 1000) > 0)
		must(!rdma_get_cm_event(id->channel, &event), "rdma_get_cm_event");
	else if (seconds)
		errx(1, "gave up waiting for a CM event");
	return event;
}

static void expect_event(struct rdma_cm_id *id, enum rdma_cm_event_type type)
{
	struct rdma_cm_event *event = next_event(id, PATIENCE);

	if (event->event != type)
		errx(1, "expected %s, got %s, status %d", rdma_event_str(type),
		     rdma_event_str(event->event), event->status);
	rdma_ack_cm_event(event);
}

struct link *link_resolve(const char *from, const char *to, const char *service)
{
	struct addrinfo *source = parse_address(from, NULL);
	struct addrinfo *destination = parse_address(to, service);
	struct rdma_cm_id *id = new_id();

	must(!rdma_resolve_addr(id, source->ai_addr, destination->ai_addr, 30000),
	     "rdma_resolve_addr");
	expect_event(id, RDMA_CM_EVENT_ADDR_RESOLVED);
	must(!rdma_resolve_route(id, 30000), "rdma_resolve_route");
	expect_event(id, RDMA_CM_EVENT_ROUTE_RESOLVED);
	freeaddrinfo(source);
	freeaddrinfo(destination);
	return new_link(id);
}

/* Gives the link a QP. One without can ask for a connection, but not finish it. */
void link_equip(struct link *link)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.cap = { 1, LINK_DEPTH, 1, 1, 0 },
	};

	must(!rdma_create_qp(link->id, NULL, &attr), "rdma_create_qp");
	link->memory = calloc(1, sizeof(*link->memory));
	must(link->memory, "calloc");
	link->mr = ibv_reg_mr(link->id->pd, link->memory, sizeof(*link->memory),
			      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ |
			      IBV_ACCESS_REMOTE_WRITE);
	must(link->mr, "ibv_reg_mr");
}

void link_request(struct link *link, const void *private_data, size_t len)
{
	static __u32 unused_qp = 0xf00000;
	struct rdma_conn_param param = {
		.private_data = private_data,
		.private_data_len = len,
		.responder_resources = 4,
		.retry_count = RETRY_FOREVER,
		.rnr_retry_count = RETRY_FOREVER,
		.qp_num = unused_qp++,
	};

	must(!rdma_connect(link->id, &param), "rdma_connect");
}

/* 0 once connected, LINK_HALF_OPEN, or the status that the target refused with. */
int link_outcome(struct link *link)
{
	struct rdma_cm_event *event = next_event(link->id, PATIENCE);
	const struct cm_reply *reply = event->param.conn.private_data;
	int outcome = 0;

	if (event->event == RDMA_CM_EVENT_CONNECT_RESPONSE)
		outcome = LINK_HALF_OPEN;
	else if (event->event == RDMA_CM_EVENT_REJECTED && reply && reply->value)
		outcome = reply->value;
	else if (event->event != RDMA_CM_EVENT_ESTABLISHED)
		errx(1, "connecting: %s, status %d", rdma_event_str(event->event), event->status);
	rdma_ack_cm_event(event);
	return outcome;
}

struct rdma_cm_id *link_listen(const char *address, const char *service)
{
	struct addrinfo *local = parse_address(address, service);
	struct rdma_cm_id *id = new_id();

	must(!rdma_bind_addr(id, local->ai_addr), "rdma_bind_addr");
	must(!rdma_listen(id, 8), "rdma_listen");
	freeaddrinfo(local);
	return id;
}

/* A request that waits to be accepted or rejected, or NULL. */
struct link *link_incoming(struct rdma_cm_id *listener, struct cm_request *request)
{
	struct rdma_cm_event *event = next_event(listener, 0);
	struct link *link;

	if (!event)
		return NULL;
	expect("the listener's event", event->event, RDMA_CM_EVENT_CONNECT_REQUEST);
	memcpy(request, event->param.conn.private_data, sizeof(*request));
	link = new_link(event->id);
	rdma_ack_cm_event(event);
	must(!rdma_migrate_id(link->id, new_channel()), "rdma_migrate_id");
	return link;
}

void link_post_receive(struct link *link)
{
	struct command *buffer = &link->memory->received[link->receives++ % LINK_DEPTH];
	struct ibv_sge sge = { (__u64)buffer, sizeof(*buffer), link->mr->lkey };
	struct ibv_recv_wr *bad, wr = { .wr_id = sge.addr, .sg_list = &sge, .num_sge = 1 };

	must(!ibv_post_recv(link->id->qp, &wr, &bad), "ibv_post_recv");
}

/* Takes the next message, if one has come. */
bool link_received(struct link *link, void *message, size_t len)
{
	struct ibv_wc wc;

	if (ibv_poll_cq(link->id->recv_cq, 1, &wc) < 1 || wc.status)
		return false;
	expect("the length of a message", wc.byte_len, len);
	memcpy(message, (void *)wc.wr_id, len);
	return true;
}

/* Returns the completion's status, or LINK_ENDED. */
static int run(struct link *link, struct ibv_send_wr *wr, void *buffer, size_t len)
{
	struct ibv_sge sge = { (__u64)buffer, len, link->mr->lkey };
	time_t start = time(NULL);
	struct ibv_send_wr *bad;
	struct ibv_wc wc;

	wr->sg_list = &sge;
	wr->num_sge = !!len;
	if (link->ended || ibv_post_send(link->id->qp, wr, &bad))
		return LINK_ENDED;

	for (;; nap(start, "a send to complete")) {
		bool ended = link_ended(link);

		if (ibv_poll_cq(link->id->send_cq, 1, &wc) > 0)
			return wc.status;
		if (ended)
			return LINK_ENDED;
	}
}

/* Sends from memory->out. */
int link_send(struct link *link, size_t len, const __u32 *invalidate)
{
	struct ibv_send_wr wr = {
		.opcode = invalidate ? IBV_WR_SEND_WITH_INV : IBV_WR_SEND,
		.invalidate_rkey = invalidate ? *invalidate : 0,
	};

	return run(link, &wr, link->memory->out, len);
}

/* An RDMA READ into memory->data, or an RDMA WRITE from there. */
int link_transfer(struct link *link, enum ibv_wr_opcode opcode, struct sgl remote)
{
	struct ibv_send_wr wr = { .opcode = opcode, .wr.rdma = { remote.addr, remote.key } };

	expect("a transfer fits", remote.length <= LINK_BYTES, true);
	return run(link, &wr, link->memory->data, remote.length);
}

/* Has the other side hung up? We never do, short of link_free(). */
bool link_ended(struct link *link)
{
	struct rdma_cm_event *event = next_event(link->id, 0);

	if (event) {
		link->ended |= event->event != RDMA_CM_EVENT_ESTABLISHED;
		rdma_ack_cm_event(event);
	}
	return link->ended;
}

void link_await_end(struct link *link, const char *why)
{
	for (time_t start = time(NULL); !link_ended(link);)
		nap(start, why);
}

void link_free(struct link *link)
{
	struct rdma_event_channel *channel = link->id->channel;

	if (link->mr) {
		rdma_disconnect(link->id);
		rdma_destroy_qp(link->id);
		ibv_dereg_mr(link->mr);
	}
	rdma_destroy_id(link->id);
	rdma_destroy_event_channel(channel);
	free(link->memory);
	free(link);
}
