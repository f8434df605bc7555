# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Answers the NQ_PROBE() lines of compat.h.

COMPAT=$TOP/kmod/common/compat.h

# Each probe as "NAME expression".
list_probes() { sed -En '/^NQ_PROBE\(/ { :more; /\)$/! { N; b more }; s/\n//g; s/^NQ_PROBE\((\w+),(.*)\)$/\1 \2/p }' "$COMPAT"; }

write_probe() {
	echo "#line 1 \"probe-$1\""
	case $2 in
	__has_include*) printf '#if !%s\n#error no such header\n#endif\n' "$2" ;;
	*) echo "void nq_$1(void); void nq_$1(void) { (void)($2); }" ;;
	esac
}

# answer_probes PRELUDE: print NQ_HAS_<name> for each probe, tried after the C text PRELUDE.
#
# One run of the compiler tries them all. Each has a file name of its own, by which its errors
# are known. Those that fail are taken out until the rest compile, so a yes is always proven.
answer_probes() {
	local name expression failed absent=' '
	for ((;;)); do
		{
			echo "$1"
			list_probes | while read -r name expression; do
				[[ $absent == *" $name "* ]] || write_probe "$name" "$expression"
			done
		} >"${work:?}/probes.c"
		compile probes.o && break
		failed=$(failed_probes <"$work/log" | paste -sd' ')
		[[ $failed ]] || die_with_log "the kernel's headers and its NVMe declarations do not compile together"
		absent+="$failed "
	done
	list_probes | while read -r name _; do
		[[ $absent == *" $name "* ]] && echo "#define NQ_HAS_$name 0" || echo "#define NQ_HAS_$name 1"
	done
}

# gcc puts an error inside a macro at the macro's definition, and then notes where it was used.
failed_probes() {
	awk -F: '/ (error|warning): / { in_error = / error: / }
		in_error && $1 ~ /^probe-/ && / (error: |note: in expansion of macro)/ { print substr($1, 7) }'
}
