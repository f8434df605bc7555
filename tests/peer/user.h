/* SPDX-License-Identifier: GPL-2.0 */
/* An application that uses its own program's target, through this machine's host. */
#ifndef PEER_USER_H
#define PEER_USER_H

#include "target.h"

#define VICTIM_LBA	4096	/* where no partition scan reads */
#define PAGE		4096

int user_connect(struct target *target, const char *address);
int user_open_disk(int instance);
int user_open_controller(int instance);
bool user_sees_state(int instance, const char *state);
void user_disconnect(int instance);
_Noreturn void user_succeed(void);

#endif /* PEER_USER_H */
