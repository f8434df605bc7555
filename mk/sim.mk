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

build/simulator-costs: SIM_CFLAGS += -O2 -DSIM_CPUS=64

# The kernel's headers are empty files: tests/sim/kernel.h stands in for all of them.
build/sim-include/made: $(wildcard kmod/target/qos/*.[ch])
	@mkdir -p $(@D)/linux
	@sed -n 's|^#include <\(linux/.*\)>|$(@D)/\1|p' $^ | xargs touch $@

build/simulator build/simulator-checked: $(SIM_INPUTS) build/sim-include/made
	$(CC) $(SIM_CFLAGS) -o $@ $(SIM_SOURCES) -lm

# tests/sim/costs/cpus.c sees each access that the scheduler makes.
build/simulator-costs: $(SIM_INPUTS) $(wildcard tests/sim/costs/*) build/sim-include/made
	$(CC) $(SIM_CFLAGS) -fsanitize=thread --param=tsan-instrument-func-entry-exit=0 -r -nostdlib -o $@.o $(SIM_QOS)
	$(CC) $(SIM_CFLAGS) -pthread -o $@ $@.o $(addprefix tests/sim/,device.c events.c transport.c costs/*.c) -lm
