#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the modules take from BTF and from nvme_inline.h is what Debian's source says.
# kernels: 6.1 6.12 newest
# other kernels: no
. "$(dirname "$0")/../vm/lib.sh"
. "$TOP/scripts/interface/lib.sh"
find_kernel --source
export TOOLCHAIN
INLINE=$TOP/kmod/common/nvme_inline.h
GENERATED=$TOP/build/obj/$RELEASE/include

use_address() { echo "const void *use_$1(void); const void *use_$1(void) { return &$1; }"; }

# use_macro NAME [(]: an argument may have to be a member's name, so it is called what the modules pass.
use_macro() {
	local argument
	argument=$(grep -rhoP --include='*.c' "\b$1\(\K\w+(?=\))" "$TOP/kmod" | sed -n 1p) || argument=value
	echo "u64 use_$1(u32); u64 use_$1(u32 $argument) { return $1${2:+($argument)}; }"
}

# A function use_NAME for each variable, macro and inline function of nvme_inline.h, under the same conditions.
write_uses() {
	local line name='([A-Za-z_0-9]+)'
	echo '#include "compat.h"'
	while IFS= read -r line; do
		if [[ $line == *NVMEQOS_NVME_INLINE_H* ]]; then
			continue
		elif [[ $line =~ ^#(if|el|endif) ]]; then
			echo "$line"
		elif [[ $line =~ ^#define\ $name(\(?) ]]; then
			use_macro "${BASH_REMATCH[@]:1}"
		elif [[ $line =~ ^static\ inline\ [^\(]*[\ *]$name\( ]]; then
			use_address "${BASH_REMATCH[1]}"
		elif [[ $line =~ ^extern\ .*[\ *]$name\; ]]; then
			# Declaring a variable again with another type is an error.
			use_address "${BASH_REMATCH[1]}" && echo "$line"
		elif [[ $line == [a-z#]* ]]; then
			fail "cannot tell what this line of nvme_inline.h declares: $line"
		fi
	done <"$INLINE"
}

# add_variant NAME [KSRC]: those uses, to be compiled with BTF's declarations or with that source's.
add_variant() {
	cp -r "$GENERATED" "$RUN/$1"
	[[ -z ${2-} ]] || { echo '#define NQ_NVME_FROM_BTF 0' && source_includes "$2"; } >"$RUN/$1/nvmeqos/nvme.h"
	write_uses >"$RUN/$1.c"
	printf '%s\n' "obj-m += $1.o" "CFLAGS_$1.o := -I$RUN/$1 -I$TOP/kmod/common -g0 -ffunction-sections" >>"$RUN/Kbuild"
	OBJECTS+=("$1.o")
}

# Each instruction of an object, after the name of what it belongs to.
instructions() {
	objdump -dr --no-show-raw-insn "$RUN/$1.o" |
		awk '/^Disassembly of section/ { name = $4; gsub(/^\.text\.(use_)?|:$/, "", name) } /^[ \t]/ { print name, $0 }' |
		grep -wFf <(sed -En 's/.*\buse_(\w+)\(.*/\1/p' "$RUN/$1.c") | sort -s -k1,1
}

differing() { { diff <(instructions ours) <(instructions "$1") || true; } | awk '/^[<>]/ { print $2 }' | sort -u | paste -sd' '; }

same_code() {
	expect_equal "the names compared" "$(instructions ours | cut -d' ' -f1 | uniq | wc -l)" "$(nm "$RUN/ours.o" | grep -c ' use_')"
	[[ -z $(differing theirs) ]] ||
		fail "nvme_inline.h differs from the source of $RELEASE in: $(differing theirs)"$'\n'"$(
			diff <(instructions ours) <(instructions theirs) | head -n 60)"
}

make_doctored() {
	"$TOP/scripts/nvme-headers" "$KDIR" "$RUN/source" "$KSRC"
	sed -i 's/^\(#define NVMF_KEYED_SGLS\).*/\1 4/' "$RUN/source/drivers/nvme/target/nvmet.h"
	sed -i 's/rq->genctr++/rq->genctr--/' "$RUN/source/drivers/nvme/host/nvme.h"
	add_variant doctored "$RUN/source"
}

sees_changes() { expect_equal "what differs" "$(differing doctored)" 'NVMF_KEYED_SGLS nvme_try_complete_req'; }

# Without these three the modules would compile, and then warn or crash.
silent_changes() {
	expect_equal "the probes that hold" \
		"$(grep -cE 'NQ_HAS_(VIRT_BOUNDARY_OP|WQ_PERCPU|SYSTEM_DFL_WQ) 1' "$GENERATED/nvmeqos/probes.h")" 3
}

grep -qx '#define NQ_NVME_FROM_BTF 1' "$GENERATED/nvmeqos/nvme.h" || fail "the modules were not built from BTF"
OBJECTS=()
add_variant ours
add_variant theirs "$KSRC"
[[ $KERNEL != 6.12 ]] || make_doctored
"$TOP/scripts/with-toolchain" "$TOOLCHAIN" make -s -C "$KDIR" M="$RUN" "${OBJECTS[@]}"

run_case "each struct, enum and prototype in BTF is the source's" \
	"$INTERFACE/check-layout" "$KDIR" "$KSRC" "$ROOT"
run_case "each variable, macro and inline function compiles to the source's code" same_code
[[ $KERNEL != 6.12 ]] || run_case "a changed macro and a changed inline function are seen" sees_changes
[[ $KERNEL != newest ]] || run_case "the probes find the changes that no compiler reports" silent_changes
