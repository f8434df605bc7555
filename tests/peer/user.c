// SPDX-License-Identifier: GPL-2.0
/* The target runs in a thread of its own, as every call here waits for it. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "user.h"

#define CONNECT_OPTIONS	"queue_size=16,reconnect_delay=1,ctrl_loss_tmo=3,keep_alive_tmo=3600"

/* A thread that waits for I/O cannot end until the host has given its target up. */
static void stop_serving(void)
{
	closefrom(STDERR_FILENO + 1);
}

/* Not through stop_serving(), which would fail the thread that still polls. */
void user_succeed(void)
{
	_exit(0);
}

/* Starts @target and connects to it. Returns the controller's number, or -1. */
int user_connect(struct target *target, const char *address)
{
	int fd = open("/dev/nvme-fabrics", O_RDWR), instance = -1;
	char text[256] = "";
	pthread_t thread;

	must(fd >= 0, "/dev/nvme-fabrics");
	atexit(stop_serving);
	target->listener = link_listen(address, TARGET_SERVICE);
	expect("pthread_create", pthread_create(&thread, NULL, target_serve, target), 0);

	if (dprintf(fd, "transport=rdma,traddr=%s,trsvcid=%s,nqn=%s,%s", address, TARGET_SERVICE,
		    TARGET_NQN, CONNECT_OPTIONS) > 0) {
		must(read(fd, text, sizeof(text) - 1) > 0, "reading /dev/nvme-fabrics");
		instance = strtol(text + strlen("instance="), NULL, 10);
	}
	close(fd);
	return instance;
}

int user_open_disk(int instance)
{
	char pattern[64], path[64];
	glob_t found;
	int fd = -1;

	snprintf(pattern, sizeof(pattern), "/sys/class/nvme/nvme%d/nvme*n1", instance);
	for (time_t start = time(NULL); fd < 0; nap(start, "the disk")) {
		if (glob(pattern, 0, NULL, &found))
			continue;
		snprintf(path, sizeof(path), "/dev%s", strrchr(found.gl_pathv[0], '/'));
		globfree(&found);
		fd = open(path, O_RDWR | O_DIRECT);
	}
	return fd;
}

static int open_numbered(const char *format, int instance, int flags)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), format, instance);
	fd = open(path, flags);
	must(fd >= 0, path);
	return fd;
}

int user_open_controller(int instance)
{
	return open_numbered("/dev/nvme%d", instance, O_RDWR);
}

bool user_sees_state(int instance, const char *state)
{
	int fd = open_numbered("/sys/class/nvme/nvme%d/state", instance, O_RDONLY);
	char text[32] = "";

	must(read(fd, text, sizeof(text) - 1) > 0, "reading the state");
	close(fd);
	return !strncmp(text, state, strlen(state));
}

void user_disconnect(int instance)
{
	int fd = open_numbered("/sys/class/nvme/nvme%d/delete_controller", instance, O_WRONLY);

	must(write(fd, "1", 1) == 1, "deleting the controller");
	close(fd);
}
