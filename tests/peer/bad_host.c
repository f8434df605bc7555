// SPDX-License-Identifier: GPL-2.0
/*
 * A faulty host. It exits with 0 if the target met the fault as it should.
 * Usage: bad-host FAULT FROM-ADDRESS TARGET-ADDRESS NQN
 */
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

#define INLINE_BYTES	4096	/* the port's param_inline_data_size */
#define FLOOD		64
#define FOREIGN_CNTLID	1000
#define FOREIGN_QID	2
#define IN_CONNECT_DATA	0x10000
#define MAX_PENDING	4	/* the target's parameter, while we hoard */
#define NAMESPACE_LIST	2
#define ABANDONED	280	/* more than nvmet's workqueue runs at once */
#define JAM		128	/* commands that may wait for nvmet's lock */

static int cm_outcome(const void *private_data, size_t len)
{
	struct link *link = host_resolve();
	int outcome;

	link_request(link, private_data, len);
	outcome = link_outcome(link);
	link_free(link);
	return outcome;
}

static void cm_data(void)
{
	struct cm_request request = host_cm_request(1);
	__u8 ones[56];

	/* RoCE's CM pads with zeros, so short data shows as a size of 0. */
	expect("no private data", cm_outcome(NULL, 0), CM_BAD_HSQSIZE);
	expect("6 bytes of it", cm_outcome(&request, 6), CM_BAD_HSQSIZE);
	request.format = 1;
	expect("format 1", cm_outcome(&request, sizeof(request)), CM_BAD_FORMAT);
	memset(ones, 0xff, sizeof(ones));
	expect("all ones", cm_outcome(ones, sizeof(ones)), CM_BAD_FORMAT);
}

static void queue_sizes(void)
{
	static const __u16 sizes[] = { 0, 65535 };
	struct association a = host_associate_admin();

	a.io = host_open(1);
	for (__auto_type size = sizes; size < END(sizes); size++) {
		struct command cmd = host_connect_command(a.io, 1, a.cntlid);

		cmd.dw11 = *size;
		expect("Connect's SQSIZE", host_status(a.io, cmd), SC_BAD_CONNECT);

		for (__u16 qid = 0; qid < 2; qid++) {
			struct cm_request sq = host_cm_request(qid), rq = sq;

			sq.hsqsize = *size;
			rq.hrqsize = *size;
			expect("HSQSIZE", cm_outcome(&sq, sizeof(sq)), CM_BAD_HSQSIZE);
			expect("HRQSIZE", cm_outcome(&rq, sizeof(rq)), CM_BAD_HRQSIZE);
		}
	}
	host_dissociate(&a);
}

static void other_qid(void)
{
	/* In the CM request, and then in Connect. */
	static const __u16 pairs[][2] = { { 0, 1 }, { 1, 0 }, { 2, 1 } };
	struct association a = host_associate_admin();

	for (__auto_type pair = pairs; pair < END(pairs); pair++) {
		struct link *link = host_open((*pair)[0]);
		__u16 qid = (*pair)[1];
		struct command cmd = host_connect_command(link, qid,
							  qid ? a.cntlid : ANY_CONTROLLER);

		expect("Connect", host_status(link, cmd), SC_BAD_CONNECT);
		expect("a read after it", host_status(link, host_keyed(link, OP_READ, BLOCK)),
		       SC_BAD_OPCODE);
		link_free(link);
	}

	a.io = host_open(1);
	expect("the real queue 1", host_status(a.io, host_connect_command(a.io, 1, a.cntlid)),
	       SC_SUCCESS);
	host_write_block(a.io, 1);
	host_dissociate(&a);
}

/* The test has made a controller for our host NQN over another transport. */
static void foreign_controller(void)
{
	struct link *link = host_open(FOREIGN_QID);
	struct command cmd = host_connect_command(link, FOREIGN_QID, FOREIGN_CNTLID);
	__u64 result = 0;

	expect("Connect", host_execute(link, cmd, 0, &result), SC_BAD_CONNECT);
	expect("the field at fault", result, IN_CONNECT_DATA | offsetof(struct connect_data, cntlid));
	link_free(link);
}

static void before_connect(void)
{
	static const __u8 opcodes[] = { OP_READ, OP_WRITE, OP_IDENTIFY, OP_KEEP_ALIVE, OP_FABRICS };

	for (__u16 qid = 0; qid < 2; qid++) {
		struct link *link = host_open(qid);

		for (__auto_type opcode = opcodes; opcode < END(opcodes); opcode++) {
			struct command cmd = host_keyed(link, *opcode, BLOCK);

			if (*opcode == OP_FABRICS)
				cmd.nsid = FABRICS_GET;
			expect("a command before Connect", host_status(link, cmd), SC_BAD_OPCODE);
		}
		link_free(link);
	}
}

/* @fault costs the I/O queue, and leaves the disk as it was. */
static void expect_disconnect(void (*fault)(struct link *io, int variant), int variants)
{
	struct association a = host_associate();

	host_write_block(a.io, 0xa5);
	for (int variant = 0; variant < variants; variant++) {
		memset(a.io->memory->data, 0x11, BLOCK);
		fault(a.io, variant);
		link_await_end(a.io, "the target to disconnect");
		host_dissociate(&a);

		a = host_associate();
		host_expect_block(a.io, 0xa5);
	}
	host_dissociate(&a);
}

static void send_bad_length(struct link *io, int variant)
{
	static const size_t lengths[] = { 0, 63, 64 + INLINE_BYTES + 4 };

	host_send(io, host_keyed(io, OP_WRITE, BLOCK), lengths[variant]);
}

static void capsule_lengths(void)
{
	expect_disconnect(send_bad_length, 3);
}

static void send_wrong_key(struct link *io, int variant)
{
	struct command cmd = host_keyed(io, variant ? OP_READ : OP_WRITE, BLOCK);

	cmd.sgl.key ^= 1;
	expect("a command with a wrong key", host_status(io, cmd), LINK_ENDED);
}

static void wrong_key(void)
{
	expect_disconnect(send_wrong_key, 2);
}

/* With no receive posted no response gets through, so none of these ever ends. */
static void send_too_many(struct link *io, int variant)
{
	struct command cmd = host_keyed(io, OP_READ, BLOCK);

	while (cmd.id < 4 * HOST_DEPTH && !host_send(io, cmd, sizeof(cmd)))
		cmd.id++;
}

static void overrun(void)
{
	expect_disconnect(send_too_many, 1);
}

static void capsule_bounds(void)
{
	static const struct {
		__u8 opcode;
		__u64 offset;
		__u32 length, sent;
		int status;
	} rows[] = {
		{ OP_WRITE, 0, BLOCK, 0, SC_BAD_SGL_OFFSET },
		{ OP_WRITE, 0, BLOCK, BLOCK - 4, SC_BAD_SGL_LENGTH },
		{ OP_WRITE, INLINE_BYTES, BLOCK, INLINE_BYTES, SC_BAD_SGL_OFFSET },
		{ OP_WRITE, INLINE_BYTES - 4, BLOCK, INLINE_BYTES, SC_BAD_SGL_LENGTH },
		{ OP_WRITE, 1ULL << 32, BLOCK, INLINE_BYTES, SC_BAD_SGL_OFFSET },
		{ OP_WRITE, -256ULL, BLOCK, INLINE_BYTES, SC_BAD_SGL_OFFSET },
		{ OP_WRITE, BLOCK, -1U, INLINE_BYTES, SC_BAD_SGL_LENGTH },
		{ OP_WRITE, 0, 2 * BLOCK, INLINE_BYTES, SC_BAD_SGL_LENGTH },
		{ OP_WRITE, 0, 0, INLINE_BYTES, SC_BAD_SGL_LENGTH },
		{ OP_READ, 0, BLOCK, INLINE_BYTES, SC_BAD_FIELD },
		/* The one that is right, at the very end of the buffer. */
		{ OP_WRITE, INLINE_BYTES - BLOCK, BLOCK, INLINE_BYTES, SC_SUCCESS },
	};
	struct association a = host_associate();

	host_write_block(a.io, 0xa5);
	memset(a.io->memory->out, 0x11, LINK_BYTES);
	for (__auto_type row = rows; row < END(rows); row++) {
		struct command cmd = host_keyed(a.io, row->opcode, 0);
		char what[32];

		cmd.sgl = (struct sgl) { .addr = row->offset, .type = SGL_IN_CAPSULE };
		cmd.sgl.capsule_length = row->length;
		snprintf(what, sizeof(what), "row %td", row - rows);
		expect(what, host_execute(a.io, cmd, row->sent, NULL), row->status);
		host_expect_block(a.io, row->status ? 0xa5 : 0x11);
	}
	host_dissociate(&a);
}

static void sgls(void)
{
	struct association a = host_associate();
	struct command cmd = host_keyed(a.io, OP_WRITE, BLOCK);

	host_write_block(a.io, 0xa5);
	memset(a.io->memory->data, 0x11, LINK_BYTES);
	for (int type = 0; type <= 0xff; type++) {
		cmd.sgl.type = type;
		if (type != SGL_IN_CAPSULE && type != SGL_KEYED && type != SGL_KEYED_INVALIDATE)
			expect("an unknown type", host_status(a.io, cmd), SC_BAD_SGL_TYPE);
	}
	expect("16 MiB", host_status(a.io, host_keyed(a.io, OP_WRITE, 0xffffff)), SC_BAD_FIELD);
	expect("too little", host_status(a.io, host_keyed(a.io, OP_WRITE, 1)), SC_BAD_SGL_LENGTH);
	expect("too much", host_status(a.io, host_keyed(a.io, OP_READ, LINK_BYTES)),
	       SC_BAD_SGL_LENGTH);
	host_expect_block(a.io, 0xa5);
	host_dissociate(&a);
}

/* A flush can succeed without touching the buffer that we make it ask for. */
static void leftovers(void)
{
	struct association a = host_associate();
	struct command write = host_keyed(a.io, OP_WRITE, LINK_BYTES);

	write.dw12 = LINK_BYTES / BLOCK - 1;
	for (int round = 0; round < 8; round++) {
		memset(a.io->memory->data, 0xa5, LINK_BYTES);
		expect("a write", host_status(a.io, write), SC_SUCCESS);
		expect("a flush with a length",
		       host_status(a.io, host_keyed(a.io, OP_FLUSH, LINK_BYTES)), SC_SUCCESS);
		for (int i = 0; i < LINK_BYTES; i++)
			expect("a byte that it sent", a.io->memory->data[i], 0);
	}
	host_dissociate(&a);
}

/* All at once, so that they come faster than the log may grow. */
static void flood(struct cm_request request, int outcome)
{
	struct link *links[FLOOD];

	for (__auto_type link = links; link < END(links); link++)
		*link = host_resolve();
	for (__auto_type link = links; link < END(links); link++)
		link_request(*link, &request, sizeof(request));
	for (__auto_type link = links; link < END(links); link++) {
		expect("one of many requests", link_outcome(*link), outcome);
		link_free(*link);
	}
}

static void bad_requests(void)
{
	flood((struct cm_request) { .format = 1 }, CM_BAD_FORMAT);
}

/* Takes all the room that one address has, says so, and keeps it until killed. */
static void hoard(void)
{
	/* Anyone gets a discovery controller, so that must not make more. */
	host_config.nqn = "nqn.2014-08.org.nvmexpress.discovery";
	host_associate_admin();
	for (int qid = 1; qid <= MAX_PENDING; qid++)
		host_open(qid);
	flood(host_cm_request(1), CM_NO_RESOURCES);
	puts("full");
	fflush(stdout);
	pause();
}

static bool has_namespaces(struct link *admin)
{
	struct command cmd = host_keyed(admin, OP_IDENTIFY, 4096);

	cmd.nsid = 0;
	cmd.dw10 = NAMESPACE_LIST;
	expect("the list of namespaces", host_status(admin, cmd), SC_SUCCESS);
	return admin->memory->data[0];
}

/*
 * Leaves a write's data unfetched on @stalled, and says so. The test then disables
 * the namespace, which waits for that write under a lock that every Connect needs.
 */
static void block_disabling(struct link *stalled, struct association *probe)
{
	host_write_block(probe->io, 1);
	host_send(stalled, host_keyed(stalled, OP_WRITE, BLOCK), sizeof(struct command));
	host_expect_block(probe->io, 1);
	puts("stalled");
	fflush(stdout);
	for (time_t start = time(NULL); has_namespaces(probe->admin);)
		nap(start, "the namespace to go");
}

static void jam(void)
{
	struct association stalled = host_associate(), probe = host_associate();
	size_t capsule = sizeof(struct command);
	struct response response = {};
	struct link *previous = NULL;
	int sent;

	/* With no receive posted, the flush's response holds up the fetch behind it. */
	host_send(stalled.io, host_keyed(stalled.io, OP_FLUSH, 0), capsule);
	block_disabling(stalled.io, &probe);

	/* Each is dropped once the target has had time to start on its Connect. */
	for (sent = 0; !response.status && sent < 2 * JAM - 16; sent++) {
		struct link *link = host_open(sent % 2);

		if (previous) {
			link_received(previous, &response, sizeof(response));
			link_free(previous);
		}
		link_post_receive(link);
		host_send(link, host_connect_command(link, 0, ANY_CONTROLLER), capsule);
		previous = link;
	}
	link_free(previous);
	expect("a Connect too many", response.status, SC_BUSY);
	expect("the others waited", sent > JAM, true);
	expect("a keep-alive", host_status(probe.admin, host_keyed(probe.admin, OP_KEEP_ALIVE, 0)),
	       SC_SUCCESS);
	host_dissociate(&probe);
	host_dissociate(&stalled);
}

/* A Connect whose data is fetched late, ahead of the write and behind another Connect. */
static void overtaken_connect(void)
{
	struct association stalled = host_associate_admin(), probe = host_associate();
	struct link *io = stalled.io = host_open(1);
	struct command connect = host_connect_command(io, 1, stalled.cntlid);
	size_t capsule = sizeof(connect), data = sizeof(struct connect_data);
	struct response response;
	int busy = 0;

	host_send(io, host_keyed(io, OP_FLUSH, 0), capsule);
	host_expect_block(probe.io, 0);
	host_send(io, connect, capsule);
	connect.sgl = (struct sgl) { .type = SGL_IN_CAPSULE };
	connect.sgl.capsule_length = data;
	memcpy(io->memory->out + capsule, io->memory->data, data);
	host_send(io, connect, capsule + data);
	block_disabling(io, &probe);

	for (int i = 0; i < 4; i++) {
		link_post_receive(io);
		for (time_t start = time(NULL); !link_received(io, &response, sizeof(response));)
			nap(start, "a response");
		busy += response.status == SC_BUSY;
	}
	expect("refused Connects", busy, 1);
	host_dissociate(&probe);
	host_dissociate(&stalled);
}

/* Drops queues that each have a read in a hung disk. nvmet's timers must go on. */
static void abandon_reads(void)
{
	struct link *previous = NULL, *silent;
	struct association a = {};
	struct command connect, read;

	for (int i = 0; i < ABANDONED; i++) {
		__u16 qid = 1 + i % 100;
		struct link *io;

		if (qid == 1)
			a = host_associate_admin();
		io = host_open(qid);
		connect = host_connect_command(io, qid, a.cntlid);
		expect("an I/O Connect", host_status(io, connect), SC_SUCCESS);
		read = host_keyed(io, OP_READ, BLOCK);
		read.dw10 = 0;
		host_send(io, read, sizeof(read));
		if (previous)
			link_free(previous);
		previous = io;
	}

	silent = host_open(0);
	connect = host_connect_command(silent, 0, ANY_CONTROLLER);
	connect.dw12 = 2000;
	expect("a Connect with a short keep-alive", host_status(silent, connect), SC_SUCCESS);
	link_await_end(silent, "the keep-alive to expire");
}

static void never_finish(void)
{
	struct cm_request request = host_cm_request(0);
	struct link *link = host_resolve();
	time_t start;

	link_request(link, &request, sizeof(request));
	expect("a request without a QP", link_outcome(link), LINK_HALF_OPEN);
	link_await_end(link, "the end of a half-open connection");
	link_free(link);

	link = host_open(1);
	link_await_end(link, "the end of a silent connection");
	link_free(link);

	link = host_open(0);
	start = time(NULL);
	while (host_status(link, host_keyed(link, OP_KEEP_ALIVE, 0)) != LINK_ENDED)
		nap(start, "the end of a connection that sends all but Connect");
	link_free(link);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} faults[] = {
		{ "cm-data", cm_data },
		{ "queue-sizes", queue_sizes },
		{ "other-qid", other_qid },
		{ "foreign-controller", foreign_controller },
		{ "before-connect", before_connect },
		{ "capsule-lengths", capsule_lengths },
		{ "capsule-bounds", capsule_bounds },
		{ "sgls", sgls },
		{ "leftovers", leftovers },
		{ "wrong-key", wrong_key },
		{ "overrun", overrun },
		{ "overtaken-connect", overtaken_connect },
		{ "abandon-reads", abandon_reads },
		{ "bad-requests", bad_requests },
		{ "hoard", hoard },
		{ "jam", jam },
		{ "never-finish", never_finish },
	};

	if (argc != 5)
		errx(2, "usage: bad-host FAULT FROM-ADDRESS TARGET-ADDRESS NQN");
	host_config = (struct host_config) { argv[2], argv[3], argv[4] };

	for (__auto_type fault = faults; fault < END(faults); fault++) {
		if (!strcmp(fault->name, argv[1])) {
			fault->run();
			return 0;
		}
	}
	errx(2, "no fault is called '%s'", argv[1]);
}
