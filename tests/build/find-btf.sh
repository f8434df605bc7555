#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# BTF is found however a distribution packs its kernel, and its absence is explained.
# kernels: 6.12
# other kernels: no
# needs: kernel
. "$(dirname "$0")/../vm/lib.sh"
. "$TOP/scripts/interface/lib.sh"
find_kernel
work=$RUN/work kdir=$RUN/headers SYSTEM=$RUN/system
TREE=$SYSTEM/usr/lib/modules/$RELEASE
NVME=$TREE/kernel/drivers/nvme

# A machine with headers that hold no vmlinux, a module in each compression, and as yet no image.
new_machine() {
	local from=$ROOT/lib/modules/$RELEASE/kernel/drivers/nvme
	rm -rf "$kdir" "$SYSTEM"
	mkdir -p "$kdir/include/generated/uapi/linux" "$NVME" "$SYSTEM/boot"
	(cd "$KDIR" && cp --parents .config Module.symvers include/generated/{uts*.h,uapi/linux/version.h} "$kdir")
	xz -0 <"$from/host/nvme-core.ko" >"$NVME/nvme-core.ko.xz"
	zstd -q <"$from/host/nvme-fabrics.ko" >"$NVME/nvme-fabrics.ko.zst"
	gzip -1 <"$from/target/nvmet.ko" >"$NVME/nvmet.ko.gz"
}

declarations() {
	"$INTERFACE/find-btf" "$1" "$2" "$work" >"$work/btf-files"
	from_btf declarations "$RUN/public.i"
}

# reads_image PATH: with standard input as the machine's image, the types are the kernel's.
reads_image() {
	cat >"$1"
	declarations "$kdir" "$SYSTEM" | cmp - "$RUN/expected"
	rm "$1"
}

x86() {
	new_machine
	reads_image "$TREE/vmlinuz" <"$ROOT/boot/vmlinuz-$RELEASE"
}

le32() { printf '%b' "$(printf '\\x%02x' $(($1 & 255)) $(($1 >> 8 & 255)) $(($1 >> 16 & 255)) $(($1 >> 24)))"; }

# arm64's formats around this kernel's BTF, which a false start precedes. images.sh has a real one.
arm64() {
	local image=$SYSTEM/boot/vmlinuz-$RELEASE
	new_machine
	objcopy -O binary -j .BTF "$IMAGE" "$RUN/btf"
	{ printf '%56sARMd\x9f\xeb\x01\x00%100s' '' '' && cat "$RUN/btf" && build_of "$KDIR"; } >"$RUN/Image"
	reads_image "$image" <"$RUN/Image"
	{ gzip -1 <"$RUN/Image" && echo signature; } | reads_image "$image"
	zstd -q "$RUN/Image"
	{ printf 'MZ..zimg' && le32 16 && le32 "$(stat -c %s "$RUN/Image.zst")" && cat "$RUN/Image.zst" && echo more; } |
		reads_image "$image"
}

built_in() {
	new_machine
	ln -s "$IMAGE" "$kdir/vmlinux"
	sed -i 's/^\(CONFIG_NVME_CORE\)=m/\1=y/' "$kdir/.config"
	rm "$NVME"/nvme-core.*
	expect_equal "the files" "$("$INTERFACE/find-btf" "$kdir" "$SYSTEM" "$work" | sed 's|.*/||' | paste -sd' ')" \
		'vmlinux nvme-fabrics.ko nvmet.ko'
}

refused() { expect_failure "$1" "$INTERFACE/find-btf" "$kdir" "$SYSTEM" "$work"; }

missing_parts() {
	new_machine
	refused "cannot read $SYSTEM/boot/vmlinuz-.*install that kernel's image"
	echo text >"$TREE/vmlinuz"
	refused 'is neither an x86 nor an arm64 kernel image'
	rm "$TREE/vmlinuz"
	ln -s "$IMAGE" "$kdir/vmlinux"
	echo text >"$NVME/nvmet.ko.gz"
	refused 'cannot unpack .*nvmet.ko.gz'
	rm "$NVME"/nvmet.*
	refused 'nvmet.ko is not in .*install all the modules'
	install -D /dev/null "$TREE/updates/dkms/nvme-core.ko"
	refused "replaces the kernel's own nvme-core"
}

other_build() {
	new_machine
	ln -s "$IMAGE" "$SYSTEM/boot/vmlinux-$RELEASE"
	sed -i 's/#1/#0/' "$kdir/include/generated/utsversion.h"
	refused 'is not the build that its headers are for'
}

without_btf() {
	local version
	new_machine
	sed -i '/^CONFIG_DEBUG_INFO_BTF_MODULES=/d' "$kdir/.config"
	expect_failure 'has no BTF for its NVMe core.*KSRC=' "$INTERFACE/generate" "$kdir" "$SYSTEM" "$RUN/generated"
	mkdir "$RUN/source"
	printf '%s\n' 'VERSION = 6' 'PATCHLEVEL = 12' 'SUBLEVEL = 0' >"$RUN/source/Makefile"
	expect_failure 'but the source in .* is 6\.12\.0' "$INTERFACE/check-layout" "$kdir" "$RUN/source"
	version=${RELEASE%%[+-]*}
	sed -i "s/= 0/= ${version##*.}/" "$RUN/source/Makefile"
	expect_match "the warning" "$("$INTERFACE/check-layout" "$kdir" "$RUN/source" 2>&1)" 'has no BTF to check'
	sed -i '/^CONFIG_NVME_TARGET=/d' "$kdir/.config"
	expect_failure 'was built without CONFIG_NVME_TARGET' "$INTERFACE/generate" "$kdir" "$SYSTEM" "$RUN/generated"
}

mkdir "$work"
echo 'struct request { int tag; };' >"$RUN/public.i"
kdir=$KDIR open_btf "$ROOT"
kdir=$KDIR from_btf declarations "$RUN/public.i" >"$RUN/expected"
grep -q '^struct nvmet_req {' "$RUN/expected" || fail "the kernel's own files gave no declarations"
run_case "compressed modules and a bzImage among them are enough" x86
run_case "an arm64 image is read, plain, gzipped or wrapped for EFI" arm64
run_case "a core that is built in needs no module" built_in
run_case "a missing, broken or replaced part is named" missing_parts
run_case "an image of another build than the headers is refused" other_build
run_case "a kernel without BTF needs KSRC, of its own version" without_btf
