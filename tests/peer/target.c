// SPDX-License-Identifier: GPL-2.0
/* Just enough of a controller for Linux to make a disk of it. It never hangs up. */
#include <string.h>

#include "target.h"

#define CNTLID		1
#define VERSION		0x10300
#define CAPABILITIES	(31 | 255ULL << 24 | 3ULL << 36) /* MQES, TO, NSSRS, NVM commands */
#define CC_ENABLE	1
#define CC_SHUTDOWN	(3 << 14)
#define CSTS_SHUT_DOWN	(2 << 2)
#define IDENTIFY_BYTES	4096

enum { CNS_NAMESPACE, CNS_CONTROLLER, CNS_NAMESPACE_LIST, CNS_DESCRIPTORS };

int target_respond(struct link *link, struct response response, size_t len,
		   const __u32 *invalidate)
{
	memcpy(link->memory->out, &response, sizeof(response));
	return link_send(link, len, invalidate);
}

/* A proper response. */
void target_answer(struct link *link, __u16 id, __u64 result, __u16 status)
{
	struct response response = { .id = id, .result = result, .status = status };

	response.do_not_retry = status != SC_SUCCESS;
	target_respond(link, response, sizeof(response), NULL);
}

/* The transfer that a read or a write asks for. */
int target_move_data(struct link *link, const struct command *cmd)
{
	int status;

	memset(link->memory->data, cmd->opcode == OP_READ ? TARGET_BYTE : 0, LINK_BYTES);
	if (cmd->opcode == OP_READ)
		return link_transfer(link, IBV_WR_RDMA_WRITE, cmd->sgl);

	status = link_transfer(link, IBV_WR_RDMA_READ, cmd->sgl);
	for (int i = 0; !status && i < cmd->sgl.length; i++)
		expect("a byte that the host wrote", link->memory->data[i], TARGET_BYTE);
	return status;
}

static int identify(struct link *link, const struct command *cmd)
{
	static const struct {
		__u8 cns;
		__u16 offset;
		__u8 bytes;
		__u32 value;
	} fields[] = {
		{ CNS_CONTROLLER, 77, 1, 1 },		/* MDTS: 8 KiB */
		{ CNS_CONTROLLER, 78, 2, CNTLID },
		{ CNS_CONTROLLER, 80, 4, VERSION },
		{ CNS_CONTROLLER, 92, 4, 1 << 9 },	/* OAES: firmware activation */
		{ CNS_CONTROLLER, 320, 2, 10 },		/* KAS */
		{ CNS_CONTROLLER, 514, 2, 32 },		/* MAXCMD */
		{ CNS_CONTROLLER, 516, 4, 1 },		/* NN */
		{ CNS_CONTROLLER, 536, 4, 5 },		/* SGLS: keyed, none in the capsule */
		{ CNS_CONTROLLER, 1792, 4, 4 },		/* IOCCSZ */
		{ CNS_CONTROLLER, 1796, 4, 1 },		/* IORCSZ */
		{ CNS_NAMESPACE_LIST, 0, 4, 1 },
		{ CNS_NAMESPACE, 0, 4, 8192 },		/* NSZE */
		{ CNS_NAMESPACE, 8, 4, 8192 },		/* NCAP */
		{ CNS_NAMESPACE, 130, 1, 9 },		/* LBADS */
	};
	__u8 cns = cmd->dw10, *page = link->memory->data;

	if (cns > CNS_DESCRIPTORS)
		return SC_BAD_FIELD;

	memset(page, 0, IDENTIFY_BYTES);
	for (__auto_type field = fields; field < END(fields); field++)
		if (field->cns == cns)
			memcpy(page + field->offset, &field->value, field->bytes);
	if (cns == CNS_CONTROLLER)
		memcpy(page + 768, TARGET_NQN, sizeof(TARGET_NQN));
	link_transfer(link, IBV_WR_RDMA_WRITE, cmd->sgl);
	return SC_SUCCESS;
}

static __u64 fabrics_result(struct target *target, const struct command *cmd)
{
	if (cmd->nsid == FABRICS_CONNECT) {
		if (cmd->dw10 >> 16)
			target->associations++;
		return CNTLID;
	}
	if (cmd->nsid == FABRICS_SET)
		target->cc = cmd->dw12;

	switch (cmd->dw11) {
	case PROPERTY_CAP:
		return CAPABILITIES;
	case PROPERTY_VS:
		return VERSION;
	case PROPERTY_CC:
		return target->cc;
	case PROPERTY_CSTS:
		return (target->cc & CC_ENABLE) | (target->cc & CC_SHUTDOWN ? CSTS_SHUT_DOWN : 0);
	default:
		return 0;
	}
}

static void serve_command(struct target *target, struct link *link, bool admin,
			  const struct command *cmd)
{
	__u16 status = SC_SUCCESS;
	__u64 result = 0;

	if (admin && target->intercept_admin && target->intercept_admin(link, cmd))
		return;

	if (cmd->opcode == OP_FABRICS) {
		result = fabrics_result(target, cmd);
	} else if (!admin) {
		if (target->intercept(link, cmd) || target_move_data(link, cmd))
			return;
	} else if (cmd->opcode == OP_IDENTIFY) {
		status = identify(link, cmd);
	} else if (cmd->opcode == OP_AWAIT_EVENT) {
		target->event_id = cmd->id;
		return;
	} else if (cmd->opcode != OP_SET_FEATURES && cmd->opcode != OP_KEEP_ALIVE) {
		status = SC_BAD_OPCODE;
	}
	target_answer(link, cmd->id, result, status);
}

/* A new queue replaces the one with its id. */
static void answer_request(struct target *target, struct link **queues)
{
	struct cm_reply reply = { .value = LINK_DEPTH };
	struct rdma_conn_param param = {
		.private_data = &reply,
		.private_data_len = sizeof(reply),
		.initiator_depth = 1,
		.rnr_retry_count = 7,
	};
	struct cm_request request;
	struct link *link = link_incoming(target->listener, &request);

	if (!link)
		return;
	if (target->reject) {
		memset(&reply, 0xff, sizeof(reply));
		must(!rdma_reject(link->id, &reply, sizeof(reply) - 1), "rdma_reject");
		link_free(link);
		return;
	}

	expect("the queue's id is 0 or 1", request.qid < 2, true);
	if (queues[request.qid])
		link_free(queues[request.qid]);
	queues[request.qid] = link;

	link_equip(link);
	for (int i = 0; i < LINK_DEPTH; i++)
		link_post_receive(link);
	must(!rdma_accept(link->id, &param), "rdma_accept");
}

/* A thread's function, which runs until the program ends. */
void *target_serve(void *target)
{
	struct link *queues[2] = {};
	struct command cmd;

	for (;;) {
		answer_request(target, queues);
		for (__auto_type queue = queues; queue < END(queues); queue++) {
			while (*queue && link_received(*queue, &cmd, sizeof(cmd))) {
				link_post_receive(*queue);
				serve_command(target, *queue, queue == queues, &cmd);
			}
		}
		nap(time(NULL), "work");
	}
	return NULL;
}
