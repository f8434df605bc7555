# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which files the linters read: those named on the command line, or else all.
set -euo pipefail
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib.sh"
cd "$TOP" || exit
NAMED=("$@")

project_files() {
	if ((${#NAMED[@]})); then
		printf '%s\n' "${NAMED[@]}"
	else
		find . \( -path ./.git -o -path ./build -o -path ./.cache \) -prune -o -type f -printf '%P\n' | sort
	fi
}

# kmod, and every directory of test modules.
module_directories() { find kmod tests -name Kbuild -printf '%h\n' | sort; }
