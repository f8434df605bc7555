# SPDX-License-Identifier: GPL-2.0
# The program with which tests/nics checks data.

build/every-size: tests/nics/every_size.c
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -o $@ $<
