# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the scripts that find out a kernel's interface. The caller sets kdir, the kernel's
# build tree, and work, an empty directory. TOOLCHAIN, if set, is for with-toolchain.
set -euo pipefail
shopt -s inherit_errexit
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
INTERFACE=$TOP/scripts/interface
export LC_ALL=C

release_of() { cut -d'"' -f2 "$1/include/generated/utsrelease.h"; }

# Whether BTF describes the NVMe core of the kernel in a build tree.
has_btf() {
	grep -qx CONFIG_DEBUG_INFO_BTF=y "$1/.config" && { grep -qx CONFIG_DEBUG_INFO_BTF_MODULES=y "$1/.config" ||
		! grep -qxE 'CONFIG_NVME_(CORE|FABRICS|TARGET)=m' "$1/.config"; }
}

# compile NAME.o|NAME.i: compile or preprocess $work/NAME.c as part of a module, with messages in $work/log.
compile() {
	echo "obj-m := ${1%.*}.o" >"${work:?}/Kbuild"
	MAKEFLAGS='' "$TOP/scripts/with-toolchain" "${TOOLCHAIN-}" make -s -C "${kdir:?}" M="$work" \
		KCPPFLAGS="-I$TOP/kmod/common" KCFLAGS=-g0 "$1" >"$work/log" 2>&1
}

die_with_log() {
	head -n 30 "$work/log" >&2
	die "$@"
}

# The include lines for the private headers of a source tree.
source_includes() { printf '#include "%s"\n' "$1"/drivers/nvme/{host/nvme.h,host/fabrics.h,target/nvmet.h}; }

# List the words of a preprocessed file, and each tag that it defines, as in "struct request".
names_in() {
	local attribute='__attribute__ *\(\([^{;]*\)\)'
	sed '/^#/d' "$1" | tr -cs 'A-Za-z0-9_' '\n' | awk '!seen[$0]++'
	sed '/^#/d' "$1" | tr '\n\t' '  ' | grep -oE "\b(struct|union|enum) +($attribute *)?\w+ *\{" |
		sed -E "s/$attribute//; s/ *\{//; s/ +/ /"
}

# The NVMe core's symbols among the names on standard input.
nvme_symbols() { grep -E '^_*nvm(e|et|f)_'; }

build_declare() {
	${HOSTCC:-cc} -D_GNU_SOURCE -Wall -Wextra -o "$work/declare" "$INTERFACE"/declare/*.c -lbpf >"$work/log" 2>&1 ||
		die_with_log "reading BTF needs libbpf 1.0 or later: install libbpf-dev (or libbpf-devel)"
}

# open_btf ROOT: get ready for from_btf.
open_btf() {
	"$INTERFACE/find-btf" "$kdir" "$1" "$work" >"$work/btf-files"
	cut -f2 "$kdir/Module.symvers" | nvme_symbols >"$work/exported"
	build_declare
}

# from_btf declarations|assertions FILE: print them, for what a preprocessed file lacks or has.
from_btf() {
	local files
	mapfile -t files <"$work/btf-files"
	names_in "$2" >"$work/known"
	"$work/declare" "$1" "$work/known" "$work/exported" "${files[@]}" ||
		die "cannot read the types of kernel $(release_of "$kdir")"
}
