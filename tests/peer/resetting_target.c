// SPDX-License-Identifier: GPL-2.0
/*
 * A target that offers what nvmet does not: a subsystem reset, and a firmware
 * activation that pauses the controller.
 * Usage: resetting-target SCENE ADDRESS
 *
 * The program exits with 0 if this machine's host came through with the right
 * data, and with as many reconnects as the scene calls for.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/nvme_ioctl.h>
#include <sys/ioctl.h>

#include "user.h"

#define NSSR_RESET		0x4e564d65	/* "NVMe" */
#define CSTS_PAUSED		(1 | 1 << 5)	/* RDY, PP */
#define EVENT_ACTIVATING	0x030102
#define PAUSE_POLLS		5

enum ending { ANSWER, REFUSE, HANG_UP, AWAIT_DELETION };

struct scene {
	const char *name;
	void (*play)(int controller, int disk);
	enum ending ending;
	int associations;
};

static const struct scene *scene;
static struct target target;
static atomic_int instance, resets, polls;
static atomic_bool paused, read_sent;

static void end_reset(struct link *link, const struct command *cmd)
{
	expect("the value for NSSR", cmd->dw12, NSSR_RESET);
	resets++;
	if (scene->ending == HANG_UP)
		must(!rdma_disconnect(link->id), "rdma_disconnect");
	else
		target_answer(link, cmd->id, 0,
			      scene->ending == REFUSE ? SC_BAD_FIELD : SC_SUCCESS);
}

/* Returns true if it has dealt with the host's look at CSTS. */
static bool keep_pausing(struct link *link, const struct command *cmd)
{
	static int left = PAUSE_POLLS;

	polls++;
	if (scene->ending == AWAIT_DELETION)
		paused = !user_sees_state(instance, "deleting");
	else if (read_sent)
		paused = --left;

	if (paused)
		target_answer(link, cmd->id, CSTS_PAUSED, SC_SUCCESS);
	else if (scene->ending == HANG_UP)
		must(!rdma_disconnect(link->id), "rdma_disconnect");
	else
		return false;
	return true;
}

static bool intercept_admin(struct link *link, const struct command *cmd)
{
	if (cmd->opcode == OP_FIRMWARE_COMMIT) {
		paused = true;
		target_answer(link, cmd->id, 0, SC_SUCCESS);
		target_answer(link, target.event_id, EVENT_ACTIVATING, SC_SUCCESS);
		return true;
	}
	if (cmd->opcode != OP_FABRICS)
		return false;
	if (cmd->nsid == FABRICS_SET && cmd->dw11 == PROPERTY_NSSR) {
		end_reset(link, cmd);
		return true;
	}
	return paused && cmd->nsid == FABRICS_GET && cmd->dw11 == PROPERTY_CSTS &&
	       keep_pausing(link, cmd);
}

static bool intercept_io(struct link *link, const struct command *cmd)
{
	if (cmd->dw10 >= VICTIM_LBA)
		expect("a read during the pause", paused, false);
	return false;
}

static void read_back(int disk)
{
	static _Alignas(PAGE) __u8 page[PAGE];

	must(pread(disk, page, PAGE, VICTIM_LBA * BLOCK) == PAGE, "reading");
	for (size_t i = 0; i < PAGE; i++)
		expect("a byte that was read", page[i], TARGET_BYTE);
}

static void await_state(const char *state)
{
	for (time_t start = time(NULL); !user_sees_state(instance, state);)
		nap(start, state);
}

static void reset(int controller, int disk)
{
	expect("the reset was taken", !ioctl(controller, NVME_IOCTL_SUBSYS_RESET),
	       scene->ending == ANSWER);
	expect("resets", resets, 1);
	await_state("live");
	read_back(disk);
}

static void activate(int controller, int disk)
{
	struct nvme_admin_cmd commit = { .opcode = OP_FIRMWARE_COMMIT };
	time_t start = time(NULL);

	while (!target.event_id)
		nap(start, "the host to ask for events");
	must(!ioctl(controller, NVME_IOCTL_ADMIN_CMD, &commit), "Firmware Commit");
	while (!polls)
		nap(start, "the host to see the pause");

	/* This read is under way when the call returns. */
	expect("read-ahead", posix_fadvise(disk, VICTIM_LBA * BLOCK, PAGE, POSIX_FADV_WILLNEED), 0);
	read_sent = true;
	if (scene->ending != AWAIT_DELETION)
		read_back(disk);
}

static const struct scene scenes[] = {
	{ "reset-answered", reset, ANSWER, 2 },
	{ "reset-refused", reset, REFUSE, 2 },
	{ "reset-unanswered", reset, HANG_UP, 2 },
	{ "activation", activate, ANSWER, 1 },
	{ "activation-dropped", activate, HANG_UP, 2 },
	{ "activation-deleted", activate, AWAIT_DELETION, 1 },
};

int main(int argc, char **argv)
{
	int disk;

	if (argc != 3)
		errx(2, "usage: resetting-target SCENE ADDRESS");
	for (__auto_type candidate = scenes; candidate < END(scenes); candidate++)
		if (!strcmp(candidate->name, argv[1]))
			scene = candidate;
	if (!scene)
		errx(2, "no scene is called '%s'", argv[1]);

	target.intercept = intercept_io;
	target.intercept_admin = intercept_admin;
	instance = user_connect(&target, argv[2]);
	expect("the host connected", instance >= 0, true);
	disk = user_open_disk(instance);

	scene->play(user_open_controller(instance), disk);
	expect("associations", target.associations, scene->associations);
	user_disconnect(instance);
	user_succeed();
}
