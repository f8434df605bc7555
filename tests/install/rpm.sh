#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the RPM packages hold and need. They are inspected, not installed.
# install: yes
# needs: rpm
. "$(dirname "$0")/../vm/lib.sh"

VERSION=$(project_version)
TOOL=$(echo "$TOP"/build/rpm/nvmeqos-[0-9]*."$(uname -m)".rpm)
DKMS=$(echo "$TOP"/build/rpm/nvmeqos-dkms-*.noarch.rpm)

query() { rpm --dbpath "$RUN/database" -qp "$@"; }

unpack() { mkdir -p "$2" && rpm2cpio "$1" | (cd "$2" && cpio --quiet -id); }

listing() { (cd "$1" && find . ! -type d ! -path '*/licenses/*' ! -path '*/.build-id/*' -printf '%m %p\n' | sed 's/\.8\.gz$/.8/' | sort); }

# holds PACKAGE PART: the files of scripts/install, and no directory that is not ours.
holds() {
	unpack "$1" "$RUN/$2"
	DESTDIR=$RUN/expected-$2 PREFIX=/usr "$TOP/scripts/install" "$2"
	diff <(listing "$RUN/expected-$2") <(listing "$RUN/$2")
	expect_equal "what others own" "$(query -l "$1" | grep -v 'nvmeqos\|^/usr/lib/.build-id' || true)" ''
	expect_equal "the owners" "$(query --qf '[%{FILEUSERNAME}:%{FILEGROUPNAME}\n]' "$1" | sort -u)" root:root
}

tool_runs() { expect_equal "the version" "$("$RUN/tool/usr/bin/nvmeqos" --version)" "nvmeqos $VERSION"; }

needs() {
	local requires
	requires=$(query --requires "$DKMS")
	expect_match "what nvmeqos-dkms needs" "$requires" 'dkms >= .*libbpf-devel'
	[[ $requires != *kernel* ]] || fail "nvmeqos-dkms is tied to a kernel: $requires"
	expect_match "what nvmeqos needs" "$(query --requires "$TOOL")" 'librdmacm\.so'
	grep -qx 'NO_WEAK_MODULES="yes"' "$RUN/dkms/usr/src/nvmeqos-$VERSION/dkms.conf"
}

# Each script runs with commands that only fail, and must still succeed.
scripts_fail_nothing() {
	local name text
	mkdir "$RUN/failing"
	ln -s /bin/false "$RUN/failing/dkms"
	ln -s /bin/false "$RUN/failing/systemctl"
	for name in "$TOOL POSTIN" "$DKMS POSTTRANS" "$DKMS PREUN" "$DKMS TRANSFILETRIGGERSCRIPTS"; do
		text=$(query --qf "[%{${name##* }}]" "${name% *}" | sed "s|/usr/libexec/nvmeqos/[a-z]*|/bin/false|")
		expect_match "${name##* }" "$text" 'dkms|systemctl|/bin/false'
		PATH=$RUN/failing:$PATH sh -ec "$text" sh 1 </dev/null
	done
	expect_match "the trigger" "$(query --filetriggers "$DKMS")" '/usr/src/kernels.*/usr/libexec/nvmeqos/rebuild'
}

run_case "nvmeqos holds the tool, its manual and its unit" holds "$TOOL" tool
run_case "nvmeqos-dkms holds the modules' source and the loader" holds "$DKMS" dkms
run_case "the packaged tool runs" tool_runs
run_case "the packages need libbpf and DKMS, and no kernel package" needs
run_case "a failed build fails no transaction" scripts_fail_nothing
