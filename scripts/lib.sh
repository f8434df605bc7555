# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Shared by the build scripts and the tests: where things are, and the cache.

TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
CACHE=${XDG_CACHE_HOME:-~/.cache}/nvmeqos
PATH=$PATH:/usr/sbin:/sbin
export TOP

say() { printf '%s\n' "$*" >&2; }

die() {
	say "${0##*/}: $*"
	exit 1
}

# cached NAME COMMAND...: make sure that $CACHE/NAME is complete.
# COMMAND runs in the empty directory, in one process at a time. An entry counts
# only once its marker exists, so an interrupted one is made again.
cached() {
	local dir=$CACHE/$1
	shift
	[[ -e $dir/.complete ]] && return
	mkdir -p "$CACHE"
	(
		flock -n 9 || { say "waiting for another run to finish $dir" && flock 9; }
		[[ -e $dir/.complete ]] && exit
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir" || exit
		"$@" >&2
		touch "$dir/.complete"
	) 9>"$dir.lock"
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		command sudo "$@"
	fi
}

# The line that tells one build of a kernel release from another. Kernels before 6.1 have it
# in compile.h, and a headers package may lack it.
build_of() { grep -hs UTS_VERSION "$1"/include/generated/{utsversion,compile}.h || true; }

project_version() { sed -En 's/^project\(nvmeqos VERSION ([0-9.]+).*/\1/p' "$TOP/tools/nvmeqos/CMakeLists.txt"; }
