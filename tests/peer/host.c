// SPDX-License-Identifier: GPL-2.0
/* A host with one command at a time. It posts a receive only to await a response. */
#include <stdio.h>
#include <string.h>

#include "host.h"

#define HOST_NQN	"nqn.2014-08.org.example:broken-host"
#define CC_ENABLED	(1 | 6 << 16 | 4 << 20)	/* with the usual entry sizes */
#define KEEP_ALIVE_MS	(3600 * 1000)		/* so that no timer ends a queue for us */

struct host_config host_config;

struct cm_request host_cm_request(__u16 qid)
{
	return (struct cm_request) { .qid = qid, .hrqsize = HOST_DEPTH, .hsqsize = HOST_DEPTH - 1 };
}

struct link *host_resolve(void)
{
	return link_resolve(host_config.from, host_config.to, "4420");
}

/* A queue that has yet to send Connect. */
struct link *host_open(__u16 qid)
{
	struct cm_request request = host_cm_request(qid);
	struct link *link = host_resolve();

	link_equip(link);
	link_request(link, &request, sizeof(request));
	expect("a proper CM request", link_outcome(link), 0);
	return link;
}

/* A command whose data is in memory->data. As a read or write, it is for one block. */
struct command host_keyed(struct link *link, __u8 opcode, __u32 bytes)
{
	return (struct command) {
		.opcode = opcode,
		.flags = FLAGS_SGL,
		.nsid = 1,
		.sgl = {
			.addr = (__u64)link->memory->data,
			.length = bytes,
			.key = link->mr->rkey,
			.type = SGL_KEYED,
		},
		.dw10 = HOST_LBA,
	};
}

struct command host_connect_command(struct link *link, __u16 qid, __u16 cntlid)
{
	struct connect_data data = { .hostid = { 1 }, .cntlid = cntlid, .hostnqn = HOST_NQN };
	struct command cmd = host_keyed(link, OP_FABRICS, sizeof(data));

	snprintf(data.subsysnqn, sizeof(data.subsysnqn), "%s", host_config.nqn);
	memcpy(link->memory->data, &data, sizeof(data));
	cmd.nsid = FABRICS_CONNECT;
	cmd.dw10 = qid << 16;
	cmd.dw11 = HOST_DEPTH - 1;
	cmd.dw12 = qid ? 0 : KEEP_ALIVE_MS;
	return cmd;
}

int host_send(struct link *link, struct command cmd, size_t capsule_bytes)
{
	memcpy(link->memory->out, &cmd, sizeof(cmd));
	return link_send(link, capsule_bytes, NULL);
}

/* Returns the command's status, or LINK_ENDED if the target hung up instead. */
int host_execute(struct link *link, struct command cmd, size_t data_bytes, __u64 *result)
{
	struct response response;

	cmd.id = link->receives;
	link_post_receive(link);
	host_send(link, cmd, sizeof(cmd) + data_bytes);
	for (time_t start = time(NULL); !link_received(link, &response, sizeof(response));) {
		if (link_ended(link))
			return LINK_ENDED;
		nap(start, "a response or a disconnect");
	}
	expect("the response's command id", response.id, cmd.id);
	if (result)
		*result = response.result;
	return response.status;
}

int host_status(struct link *link, struct command cmd)
{
	return host_execute(link, cmd, 0, NULL);
}

struct association host_associate_admin(void)
{
	struct association a = { .admin = host_open(0) };
	struct command cmd = host_connect_command(a.admin, 0, ANY_CONTROLLER);
	__u64 result = 0;

	expect("the admin Connect", host_execute(a.admin, cmd, 0, &result), SC_SUCCESS);
	a.cntlid = result;

	cmd = host_keyed(a.admin, OP_FABRICS, 0);
	cmd.nsid = FABRICS_SET;
	cmd.dw10 = 0;
	cmd.dw11 = PROPERTY_CC;
	cmd.dw12 = CC_ENABLED;
	expect("enabling", host_status(a.admin, cmd), SC_SUCCESS);
	return a;
}

struct association host_associate(void)
{
	struct association a = host_associate_admin();

	a.io = host_open(1);
	expect("the I/O Connect", host_status(a.io, host_connect_command(a.io, 1, a.cntlid)),
	       SC_SUCCESS);
	return a;
}

void host_dissociate(struct association *a)
{
	if (a->io)
		link_free(a->io);
	link_free(a->admin);
}

void host_write_block(struct link *io, __u8 fill)
{
	memset(io->memory->data, fill, BLOCK);
	expect("a proper write", host_status(io, host_keyed(io, OP_WRITE, BLOCK)), SC_SUCCESS);
}

void host_expect_block(struct link *io, __u8 fill)
{
	memset(io->memory->data, ~fill, BLOCK);
	expect("a proper read", host_status(io, host_keyed(io, OP_READ, BLOCK)), SC_SUCCESS);
	for (int i = 0; i < BLOCK; i++)
		expect("a byte of the block", io->memory->data[i], fill);
}
