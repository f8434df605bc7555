#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run shellcheck on every shell file, whatever its name.
. "$(dirname "$0")/lib.sh"

mapfile -t files < <(project_files | xargs -d'\n' awk '
	FNR == 1 && (FILENAME ~ /\.(sh|bash)$/ || /^#!.*[\/ ](ba|da)?sh( |$)/) || /^# shellcheck shell=/ { print FILENAME; nextfile }
	FNR > 5 { nextfile }')
((${#files[@]})) || die "found no shell files"
printf '%s\0' "${files[@]}" | xargs -0 -n 16 -P "$(nproc)" shellcheck --format=gcc
