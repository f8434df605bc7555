#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Declarations made from BTF have the original's layout, whatever attributes that had. The BTF
# is the compiler's own, all in one file, as in a kernel that has the NVMe core built in.
. "$(dirname "$0")/../vm/lib.sh"
. "$TOP/scripts/interface/lib.sh"
work=$RUN
cd "$RUN"

cat >public.h <<'EOF'
typedef unsigned int u32;
struct lock { int word; } __attribute__((aligned(16)));
enum { NVME_PUBLIC = 7 };
EOF
cat >later.h <<'EOF'
typedef struct later { long first; char second; } later_t;
EOF
cat >kernel.c <<'EOF'
#include "public.h"
#include "later.h"
struct unknown;
enum { NVME_PRIVATE = 9 };
enum nvme_state { NVME_NEW, NVME_DEAD = 5 };
struct nvme_wire { char op; u32 length; short id; } __attribute__((packed));
struct nvme_ctrl {
	char flag;
	struct lock lock;
	int hot __attribute__((aligned(128)));
	unsigned low:3, high:7;
	union { struct { char a; long b; } file; u32 words[3]; };
	later_t later[2];
	struct nvme_wire wire;
	enum nvme_state state;
	typeof(NVME_PUBLIC) plain;
	const char *const *(*lookup)(struct unknown *, later_t *, ...);
	struct nvme_ctrl *paths[];
} __attribute__((aligned(256)));
int nvme_exported(struct nvme_ctrl *ctrl, u32 count) { return count + NVME_PUBLIC + NVME_PRIVATE; }
int nvme_internal(void) { return 0; }
EOF

generated() {
	names_in public.h >known
	echo nvme_exported >exported
	./declare declarations known exported kernel.o >nvme.h
	cat public.h nvme.h >all.h
	names_in all.h >known
	./declare assertions known exported kernel.o >assertions.h
}

# compiles C-TEXT: after the declarations, and after a header that they knew nothing of.
compiles() { printf '%s\n' '#include "all.h"' '#include "later.h"' "$1" | gcc -Werror -fsyntax-only -xc -; }

same_layout() {
	local facts='sizeof(struct nvme_ctrl), sizeof(struct nvme_wire), NVME_PRIVATE, NVME_DEAD, NVME_PUBLIC' member header
	for member in lock hot file.b words later wire.id state lookup paths; do
		facts+=", __builtin_offsetof(struct nvme_ctrl, $member)"
	done
	for header in kernel.c all.h; do
		printf '%s\n' "#include \"$header\"" "long facts[] = { $facts };" 'struct nvme_ctrl bits = { .low = 5, .high = 99 };' |
			gcc -fdata-sections -c -xc -o facts.o -
		objdump -s -j .data.facts -j .data.bits facts.o >"$header.facts"
	done
	diff kernel.c.facts all.h.facts
	compiles '#include "assertions.h"'
}

functions() {
	compiles 'int (*call)(struct nvme_ctrl *, u32) = nvme_exported;'
	expect_failure 'nvme_internal. undeclared' compiles 'void *call = nvme_internal;'
}

assertions_bite() {
	sed -i 's/ hot .*/ hot;/' all.h
	expect_failure 'struct nvme_ctrl differs from the kernel in hot' compiles '#include "assertions.h"'
}

not_btf() { expect_failure 'can read no BTF in public.h' ./declare declarations known exported public.h; }

build_declare
gcc -gbtf -fno-eliminate-unused-debug-types -c kernel.c
generated
run_case "alignment, packing, bit-fields and enums come out as they were" same_layout
run_case "only exported functions are declared" functions
run_case "a lost alignment fails the assertions" assertions_bite
run_case "a file without BTF is refused" not_btf
