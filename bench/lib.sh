# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the benchmark's parts share. Guests write results to $SHARE/out.
. "$(dirname "${BASH_SOURCE[0]}")/../tests/classes/loads.sh"

mkdir "$SHARE/out"
# The harness turns the zeroing of fresh memory off. Debian has it on.
# shellcheck disable=SC2034 # the harness reads it
VM_APPEND='nvme_core.multipath=N init_on_alloc=1'

# measure NAME COMMAND...: run a case, and keep what it wrote.
measure() {
	local part=${0##*/}
	run_case "$@"
	cp -r "$SHARE/out/." "$RESULTS/${part%.sh}"
}

# In a guest. record NAME FIO-ARGUMENT...: under the command in the array UNDER, if there is one.
record() { "${UNDER[@]}" fio --output-format=json --output="$SHARE/out/$1.json" --eta=never "${@:2}"; }

# In a guest. job_file NAME FILE [FIO-ARGUMENT...]: $DISK and $RUNTIME are in the environment.
job_file() { record "$1" "${@:3}" "$TOP/bench/$2"; }
