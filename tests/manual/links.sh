#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Each link of the manual leads to a file, and to a heading if it names one. The README lists every page.
. "$(dirname "$0")/../vm/lib.sh"

prose() { awk '/^```/ { code = !code; next } !code' "$1"; }

anchors() { prose "$1" | sed -En 's/^#+ //p' | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

links_lead_somewhere() {
	local page link file broken=
	for page in "$TOP"/README.md "$TOP"/Documentation/{,recipes/}*.md; do
		while read -r link; do
			file=${page%/*}/${link%#*}
			[[ $link != \#* ]] || file=$page
			if [[ ! -e $file ]] || { [[ $link == *#* ]] && ! grep -qxFe "${link#*#}" <(anchors "$file"); }; then
				broken+=$'\n'"${page#"$TOP/"}: $link"
			fi
		done < <(prose "$page" | grep -oP '\]\(\K(?!https?:)[^)]+' || true)
	done
	[[ -z $broken ]] || fail "these lead nowhere:$broken"
}

all_pages_are_listed() {
	local page
	cd "$TOP"
	for page in Documentation/{,recipes/}*.md; do
		grep -qF "]($page)" README.md || fail "the README does not list $page"
	done
}

run_case "each link leads to a file and a heading" links_lead_somewhere
run_case "the README lists every page" all_pages_are_listed
