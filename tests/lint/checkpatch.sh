#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The checkpatch of Debian's 6.12 source, with --strict, on all kernel code.
. "$(dirname "$0")/lib.sh"

unpack() {
	xz -dT0 <"$SOURCE" | tar -x --strip-components=2 --wildcards \
		'*/scripts/checkpatch.pl' '*/scripts/spelling.txt' '*/scripts/const_structs.checkpatch'
}

tree=$(scripts/kernel-tree --source 6.12)
eval "$tree"
name=checkpatch-$(basename "$(dirname "$SOURCE")")
cached "$name" unpack

mapfile -t files < <(project_files | grep -E "^($(module_directories | paste -sd'|'))/.*\.[ch]$")
((${#files[@]})) || die "found no kernel code"
"$CACHE/$name/checkpatch.pl" --no-tree --strict --terse --show-types --no-summary --file "${files[@]}"
