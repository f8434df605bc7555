#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Every file names its licence in its first lines, unless its format has no comments.
. "$(dirname "$0")/lib.sh"

status=0
while read -r file; do
	case $file in
	LICENSE | .gitignore | *.json | *.out | *.pcap) continue ;;
	*debian/changelog | *debian/copyright | *debian/source/format) continue ;;
	esac
	if ! grep -q 'SPDX-License-Identifier: GPL-2\.0' <(head -n 3 "$file"); then
		say "$file: no GPL-2.0 SPDX line in its first three lines"
		status=1
	fi
done < <(project_files)
exit "$status"
