# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For tests that run the manual's own commands.

# page_commands PAGE HEADING: the shell blocks of that section of the manual.
page_commands() {
	awk -v "heading=$2" '/^```/ { code = /sh$/; next } !code && /^#/ { here = substr($0, index($0, " ") + 1) == heading }
		here && code { print; found = 1 } END { exit !found }' "$TOP/Documentation/$1.md"
}

# page_steps PAGE: the headings of the sections that have a shell block.
page_steps() {
	awk '/^```/ { code = /sh$/; if (code) print heading } !code && /^#/ { heading = substr($0, index($0, " ") + 1) }' \
		"$TOP/Documentation/$1.md"
}

# In a guest, whose user is root.
sudo() { "$@"; }
