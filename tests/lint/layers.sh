#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Includes and calls between the modules' files point one way.
# kernels: 6.12
# other kernels: no
. "$(dirname "$0")/lib.sh"

status=0
complain() {
	say "$*"
	status=1
}

# no_circle WHAT: reads pairs of a user and what it uses.
no_circle() { tsort >/dev/null || die "the $1 above go in a circle"; }

includes() {
	local file header
	grep -r --include='*.[ch]' -oP '^#include "\K[^"]+' kmod | while IFS=: read -r file header; do
		echo "$file $(realpath -m --relative-to=. "${file%/*}/$header")"
	done
}

# calls DIRECTORY: each object, with every other that it takes a symbol from.
calls() {
	(cd "$1" && find . -name '*.o' -exec nm -A {} +) | awk '
		{ split($1, place, ":") }
		$(NF - 1) == "U" { needs[place[1] " " $NF] }
		$(NF - 1) ~ /^[BDRT]$/ && $NF !~ /^__(SC[KT]|trace)/ { home[$NF] = place[1] }
		END { for (need in needs) { split(need, pair); if (pair[2] in home) print pair[1], home[pair[2]] } }'
}

if includes | grep -E '^kmod/target/qos/\S+ kmod/(target/rdma|host)/|^kmod/common/\S+ kmod/(host|target)/' ||
	grep -rn '^#include <rdma/' kmod/target/qos; then
	complain "these includes point the wrong way"
fi
if includes | grep -E '^kmod/target/rdma/\S+ kmod/target/qos/' | grep -v '/qos\.h$'; then
	complain "the transport may see only qos.h of the scheduler"
fi
includes | no_circle includes

modules=$(KVER=$KERNEL scripts/build-modules --print)
for module in host target; do
	pairs=$(calls "build/obj/${modules##*/}/kmod/$module")
	[[ $pairs ]] || die "found no calls in the $module module"
	no_circle "calls of the $module module" <<<"$pairs"
done
exit "$status"
