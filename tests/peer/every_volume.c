// SPDX-License-Identifier: GPL-2.0
/*
 * Reads a block of each namespace of each subsystem, says so, and stays connected.
 * Linux's host would make a disk for each, which takes far longer.
 */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host.h"

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: every-volume ADDRESS NAMESPACES NQN...");

	for (int i = 3; i < argc; i++) {
		struct association a;

		host_config = (struct host_config) { argv[1], argv[1], argv[i] };
		a = host_associate();
		for (long nsid = strtol(argv[2], NULL, 10); nsid > 0; nsid--) {
			struct command read = host_keyed(a.io, OP_READ, BLOCK);

			read.nsid = nsid;
			expect("a read", host_status(a.io, read), SC_SUCCESS);
		}
	}
	puts("done");
	fflush(stdout);
	return pause();
}
