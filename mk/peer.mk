# SPDX-License-Identifier: GPL-2.0
# The faulty host and the faulty target that tests/peer/broken.sh runs.

PEER_CFLAGS := -std=gnu11 -D_GNU_SOURCE -O1 -g -pthread -Wall -Wextra -Werror \
	-Wno-unused-parameter -Wno-missing-field-initializers

.PHONY: broken-peer
broken-peer: build/bad-host build/bad-target

build/bad-%: tests/peer/bad_%.c tests/peer/%.c tests/peer/link.c $(wildcard tests/peer/*.h)
	@mkdir -p $(@D)
	$(CC) $(PEER_CFLAGS) -o $@ $(filter %.c,$^) -lrdmacm -libverbs
