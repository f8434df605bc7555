# SPDX-License-Identifier: GPL-2.0
# The faulty host and the two targets that tests/peer/broken.sh runs, and a host for the benchmark.

PEER_CFLAGS := -std=gnu11 -D_GNU_SOURCE -O1 -g -pthread -Wall -Wextra -Werror \
	-Wno-unused-parameter -Wno-missing-field-initializers

.PHONY: broken-peer
broken-peer: build/bad-host build/bad-target build/resetting-target

build/bad-host: tests/peer/bad_host.c tests/peer/host.c
build/every-volume: tests/peer/every_volume.c tests/peer/host.c
build/bad-target: tests/peer/bad_target.c tests/peer/target.c tests/peer/user.c
build/resetting-target: tests/peer/resetting_target.c tests/peer/target.c tests/peer/user.c

build/bad-host build/bad-target build/resetting-target build/every-volume: tests/peer/link.c $(wildcard tests/peer/*.h)
	@mkdir -p $(@D)
	$(CC) $(PEER_CFLAGS) -o $@ $(filter %.c,$^) -lrdmacm -libverbs
