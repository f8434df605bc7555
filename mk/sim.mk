# SPDX-License-Identifier: GPL-2.0
# The scheduler's own sources, compiled for user space. See Documentation/scheduler.md.

SIM_QOS := $(filter-out %/configfs.c %_config.c %/netlink.c,$(wildcard kmod/target/qos/*.c))
SIM_SOURCES := $(SIM_QOS) $(wildcard tests/sim/*.c)
SIM_INPUTS := $(SIM_SOURCES) $(wildcard kmod/target/qos/*.h tests/sim/*.h) mk/sim.mk
SIM_CFLAGS := -std=gnu11 -g -Wall -Werror -fno-strict-aliasing -include tests/sim/kernel.h \
	-iquote kmod/target/qos -I build/sim-include

.PHONY: simulator
simulator: build/simulator build/simulator-checked

build/simulator: SIM_CFLAGS += -O2
build/simulator-checked: SIM_CFLAGS += -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

# The kernel's headers are empty files: tests/sim/kernel.h stands in for all of them.
build/simulator build/simulator-checked: $(SIM_INPUTS)
	@mkdir -p build/sim-include/linux
	@sed -n 's|^#include <\(linux/.*\)>|build/sim-include/\1|p' kmod/target/qos/*.[ch] | xargs touch
	$(CC) $(SIM_CFLAGS) -o $@ $(SIM_SOURCES) -lm
