// SPDX-License-Identifier: GPL-2.0
/*
 * A faulty target, and an application that uses it through this machine's host.
 * Usage: bad-target FAULT ADDRESS
 *
 * The target mishandles one read or write. The program exits with 0 if the host
 * hung up by itself and came back, the I/O ended with the right data, and the
 * bytes around the buffer are as they were.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user.h"

#define ARENA_BYTES	(8 * PAGE)
#define GUARD_BYTE	0xc3

/* The small buffer has neighbours in its own page. The large one takes two commands. */
#define SMALL		.offset = PAGE + 1024, .bytes = 1024
#define LARGE		.offset = PAGE, .bytes = 2 * LINK_BYTES

struct fault {
	const char *name;
	void (*commit)(struct link *link, const struct command *cmd, int how);
	int how;
	bool write;
	size_t offset, bytes;
};

static const struct fault *fault;
static atomic_bool committed, io_returned;

static void respond(struct link *link, __u16 id, const __u32 *invalidate)
{
	target_respond(link, (struct response) { .id = id }, sizeof(struct response), invalidate);
}

static void complete(struct link *link, const struct command *cmd, bool invalidate)
{
	__u32 key = cmd->sgl.key;

	expect("the proper transfer", target_move_data(link, cmd), IBV_WC_SUCCESS);
	respond(link, cmd->id, invalidate ? &key : NULL);
}

/* Many times over, to see that the host's log does not grow with them. */
static void other_id(struct link *link, const struct command *cmd, int flipped_bits)
{
	for (int i = 0; i < 32; i++)
		respond(link, cmd->id ^ flipped_bits, NULL);
}

static void repeat(struct link *link, const struct command *cmd, int unused)
{
	complete(link, cmd, true);
	respond(link, cmd->id, NULL);
}

static void odd_length(struct link *link, const struct command *cmd, int bytes)
{
	target_respond(link, (struct response) { .id = cmd->id }, bytes, NULL);
}

static void invalidate_unknown(struct link *link, const struct command *cmd, int unused)
{
	respond(link, cmd->id, &(__u32) { cmd->sgl.key ^ 0x80 });
}

static void invalidate_neighbour(struct link *link, const struct command *cmd, int unused)
{
	struct command second;

	for (time_t start = time(NULL); !link_received(link, &second, sizeof(second));)
		nap(start, "a second command");
	respond(link, cmd->id, &(__u32) { second.sgl.key });
}

/* The host's device must refuse to move the one byte at @offset of the command's buffer. */
static void expect_no_access(struct link *link, const struct command *cmd, long offset, bool read)
{
	struct sgl byte = { .addr = cmd->sgl.addr + offset, .length = 1, .key = cmd->sgl.key };
	int status;

	link->memory->data[0] = 0;
	status = link_transfer(link, read ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, byte);
	if (status == IBV_WC_SUCCESS || link->memory->data[0])
		errx(1, "the key let us %s byte %ld", read ? "read" : "write", offset);
}

static void outside(struct link *link, const struct command *cmd, int past_end)
{
	expect("the length behind the key", cmd->sgl.length, fault->bytes);
	expect("the proper transfer", target_move_data(link, cmd), IBV_WC_SUCCESS);
	expect_no_access(link, cmd, past_end ? (long)fault->bytes : -1, fault->write);
}

static void backwards(struct link *link, const struct command *cmd, int unused)
{
	expect_no_access(link, cmd, 0, !fault->write);
}

static void late(struct link *link, const struct command *cmd, int invalidate)
{
	complete(link, cmd, invalidate);
	for (time_t start = time(NULL); !io_returned;)
		nap(start, "the I/O to return");
	expect_no_access(link, cmd, 0, fault->write);
}

static const struct fault faults[] = {
	{ "unknown-id", other_id, 0x0f00, SMALL },
	{ "idle-id", other_id, 0x0001, SMALL },
	{ "stale-id", other_id, 0x1000, SMALL },
	{ "repeated-id", repeat, SMALL },
	{ "short-response", odd_length, 15, SMALL },
	{ "long-response", odd_length, 17, SMALL },
	{ "unknown-key", invalidate_unknown, SMALL },
	{ "neighbours-key", invalidate_neighbour, LARGE },
	{ "write-before", outside, false, SMALL },
	{ "write-beyond", outside, true, SMALL },
	{ "read-beyond", outside, true, .write = true, SMALL },
	{ "read-a-read", backwards, SMALL },
	{ "write-a-write", backwards, .write = true, SMALL },
	{ "write-late", late, false, SMALL },
	{ "read-late", late, true, .write = true, SMALL },
};

static bool intercept(struct link *link, const struct command *cmd)
{
	if (committed || cmd->dw10 < VICTIM_LBA || cmd->dw10 >= VICTIM_LBA + fault->bytes / BLOCK)
		return false;

	fault->commit(link, cmd, fault->how);
	link_await_end(link, "the host to disconnect");
	committed = true;
	return true;
}

static void do_io(int disk, __u8 *arena)
{
	__u8 *buffer = arena + fault->offset;
	off_t at = VICTIM_LBA * BLOCK;

	memset(arena, GUARD_BYTE, ARENA_BYTES);
	memset(buffer, fault->write ? TARGET_BYTE : 0, fault->bytes);
	must((fault->write ? pwrite(disk, buffer, fault->bytes, at) :
			     pread(disk, buffer, fault->bytes, at)) == (ssize_t)fault->bytes,
	     "the I/O");
}

static void check_arena(const __u8 *arena)
{
	for (size_t i = 0; i < ARENA_BYTES; i++) {
		bool inside = i >= fault->offset && i < fault->offset + fault->bytes;

		expect(inside ? "a byte of the buffer" : "a byte beside the buffer", arena[i],
		       inside ? TARGET_BYTE : GUARD_BYTE);
	}
}

static void use_disk(struct target *target, int instance)
{
	__u8 *arena = aligned_alloc(PAGE, ARENA_BYTES);
	int disk = user_open_disk(instance);

	must(arena, "aligned_alloc");
	do_io(disk, arena);
	io_returned = true;
	for (time_t start = time(NULL); !committed || target->associations < 2;)
		nap(start, "the host to come back");
	check_arena(arena);

	do_io(disk, arena);
	check_arena(arena);
	expect("associations", target->associations, 2);
	close(disk);
	free(arena);
}

int main(int argc, char **argv)
{
	static struct target target = { .intercept = intercept };
	int instance;

	if (argc != 3)
		errx(2, "usage: bad-target FAULT ADDRESS");
	target.reject = !strcmp(argv[1], "garbled-reject");
	for (__auto_type candidate = faults; candidate < END(faults); candidate++)
		if (!strcmp(candidate->name, argv[1]))
			fault = candidate;
	if (!fault && !target.reject)
		errx(2, "no fault is called '%s'", argv[1]);

	instance = user_connect(&target, argv[2]);
	expect("the host connected", instance >= 0, !target.reject);
	if (fault) {
		use_disk(&target, instance);
		user_disconnect(instance);
	}
	user_succeed();
}
