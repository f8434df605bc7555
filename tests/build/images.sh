#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The probes answer rightly for the kernels between Debian 13's own and its newest. Debian keeps
# only their images, so BTF stands in for the headers. They are a download of 400 MB.
# soak: newest
# needs: kernel
# timeout: 3600
. "$(dirname "$0")/../vm/lib.sh"
. "$TOP/scripts/apt.sh"
. "$TOP/scripts/interface/lib.sh"
. "$TOP/scripts/interface/probes.sh"
work=$RUN

# The first series in which a probe holds. Any other holds in all of these.
declare -A SINCE=([WQ_PERCPU]=6.17 [SYSTEM_DFL_WQ]=6.17 [VIRT_BOUNDARY_OP]=6.19
	[DIAG]=7.2 [SIGNED_NODE]=7.2 [FREEZE_WITH_OWN_TIMEOUT]=7.2)
WITH_MODULES=(6.16-amd64 6.17-amd64 6.18-amd64)
# Of these Debian keeps no modules. The cloud flavour has the host's core built in, so only
# the probes of nvme-fabrics and nvmet go without an answer.
WITHOUT_MODULES=(6.19-cloud-amd64 7.0-cloud-amd64 7.1-cloud-amd64 7.1-cloud-arm64)

# Only the image and the NVMe modules are kept, with as much of the headers as find-btf reads.
fetch_image() {
	download "$1"
	dpkg-deb --fsys-tarfile ./*.deb | tar -x --exclude='*/kernel/[!d]*' --exclude='*/kernel/drivers/[!n]*' \
		--exclude='*/kernel/drivers/net' --exclude='*/dtb' --exclude=./usr/share
	rm ./*.deb
	mkdir -p headers/include/generated
	echo "#define UTS_RELEASE \"${1#linux-*-}\"" >headers/include/generated/utsrelease.h
	if [[ $1 == linux-image-* ]]; then
		cp boot/config-* headers/.config
	else
		printf 'CONFIG_NVME_%s=y\n' CORE FABRICS TARGET >headers/.config
	fi
}

# In place of Kbuild, with its two errors that matter to a probe.
compile() {
	gcc -fsyntax-only -Werror=incompatible-pointer-types -Werror=implicit-function-declaration \
		"$work/${1%.*}.c" >"$work/log" 2>&1
}

# The types and functions that the probes name. BTF has no variables, but the kernel has their names.
declare_for_probes() {
	local files
	mapfile -t files <"$work/btf-files"
	list_probes | cut -d' ' -f2- | grep -oE '[a-zA-Z_]\w+' | sort -u >"$work/words"
	"$work/declare" -w "$work/words" declarations /dev/null "$work/words" "${files[@]}" >"$work/nvme.h"
	list_probes | sed -En 's/^\w+ +&(\w+)$/\1/p' | while read -r name; do
		grep -qw "$name" "$work/nvme.h" || ! grep -qaP "\0$name\0" "${files[0]}" || echo "extern char ${name}[];"
	done >"$work/variables.h"
}

expected_answers() {
	local name first
	list_probes | while read -r name _; do
		first=$(printf '%s\n' "${SINCE[$name]-0}" "$1" | sort -V | head -n 1)
		[[ $first == "${SINCE[$name]-0}" ]] && echo "#define NQ_HAS_$name 1" || echo "#define NQ_HAS_$name 0"
	done
}

# answers image|binary SERIES-FLAVOUR UNANSWERED: in the last such package, all probes but those that match.
answers() {
	local series=${2%%-*} package
	use_apt trixie "${2##*-}"
	package=$(apt-cache "${APT[@]}" pkgnames "linux-$1-$series." | sed -n "/+deb13-${2#*-}\$/p" | sort -V | tail -n 1)
	[[ $package ]] || fail "Debian no longer has an image of $2"
	cached "${package#linux-}" fetch_image "$package"
	"$INTERFACE/find-btf" "$CACHE/${package#linux-}"{/headers,} "$work" >"$work/btf-files"
	declare_for_probes
	answer_probes $'#define offsetof __builtin_offsetof\n#include "nvme.h"\n#include "variables.h"' >"$work/all"
	list_probes | grep -vE "$3" | sed 's/ .*//; s/^/NQ_HAS_/' >"$work/asked"
	grep -wFf "$work/asked" "$work/all" >"$work/answers"
	expected_answers "$series" | grep -wFf "$work/asked" | diff - "$work/answers"
	[[ $1 == binary ]] || "$INTERFACE/check-callbacks" "$work/nvme.h"
	echo "$package: $(wc -l <"$work/answers") probes, all true but $(sed -n 's/.*NQ_HAS_\(.*\) 0/\1/p' "$work/answers" | xargs)"
}

build_declare
for image in "${WITH_MODULES[@]}"; do
	run_case "the probes and the callbacks of $image" answers image "$image" __has_include
done
for image in "${WITHOUT_MODULES[@]}"; do
	run_case "the probes of $image, but for the fabrics'" answers binary "$image" '__has_include|nvm(f|et)_'
done
