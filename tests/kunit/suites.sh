#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The KUnit suites: every *_test.c here is a module with at least one.
# kernels: debug
# needs: tests/kunit
. "$(dirname "$0")/../vm/lib.sh"

results_of() { # runs in the guest
	modprobe "$1"
	cat /sys/kernel/debug/kunit/*/results || true
	rmmod "$1"
}

cases_in() { awk -f "$TOP/tests/kunit/ktap.awk" "$@"; }

# The parser lets nothing through but a full list of cases that ran and passed.
parser_is_strict() {
	local head=$'1..1\n    # Subtest: s\n' tail=$'\nok 1 s'
	expect_equal "a pass" "$(cases_in <<<"$head    1..1"$'\n    ok 1 a'"$tail")" "pass s: a"
	expect_equal "a failure" "$(cases_in <<<"$head    1..1"$'\n    not ok 1 a'"$tail")" "failed s: a"
	expect_equal "a skip" "$(cases_in <<<"$head    1..1"$'\n    ok 1 a # SKIP why'"$tail")" "skipped s: a"
	expect_equal "a skipped parameter" \
		"$(cases_in <<<"$head    1..1"$'\n        ok 1 p # SKIP\n    ok 1 a'"$tail")" "skipped s: a"
	expect_equal "no cases" "$(cases_in <<<"$head    1..0$tail")" "empty s"
	expect_match "too few" "$(cases_in <<<"$head    1..2"$'\n    ok 1 a'"$tail")" "incomplete s"
	expect_match "no end" "$(cases_in <<<"$head    1..1"$'\n    ok 1 a')" "incomplete s"
	expect_equal "no suite" "$(cases_in </dev/null)" "missing any suite"
}

expect_pass() { [[ $1 == pass ]] || fail "$1"$'\n'"$(grep -v '^ *ok [^#]*$' "$RUN/ktap")"; }

run_case "the KTAP parser passes only what ran and passed" parser_is_strict
VM_CPUS=1
boot host
for source in "$TOP"/tests/kunit/*_test.c; do
	module=$(basename "$source" .c)
	on host results_of "$module" >"$RUN/ktap"
	mapfile -t results < <(cases_in "$RUN/ktap")
	for result in "${results[@]}"; do
		run_case "$module: ${result#* }" expect_pass "${result%% *}"
	done
done
