# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Running commands in the guests.
#
# A job is a script in $SHARE, whose name goes to the guest's agent through a
# serial port. Output and exit status come back as files beside the script, never
# through the console. No status within the time limit ends the test.

if [[ ${KERNEL-} == debug ]]; then TIMEOUT=${TIMEOUT:-600}; else TIMEOUT=${TIMEOUT:-180}; fi
GUEST_VARIABLES=()

# share_variables NAME...: later jobs see these variables as they are at that time.
share_variables() { GUEST_VARIABLES+=("$@"); }

# await GUEST SECONDS WHAT COMMAND...: wait_for, but a dead or hung guest ends the test.
await() {
	local guest=$1 limit=$2 what=$3 deadline=$((SECONDS + $2))
	shift 3
	until "$@"; do
		[[ ! -e $RUN/$guest.exited ]] || abort "$guest died during: $what"
		if ((SECONDS > deadline)); then
			dump_tasks "$guest"
			abort "$guest did not finish within $limit s: $what"
		fi
		nap 0.02
	done
}

# Get backtraces onto the console: of blocked tasks if the agent lives, else by NMI.
dump_tasks() {
	local job deadline=$((SECONDS + 20))
	if [[ -e $SHARE/$1.ready ]]; then
		job=$(on_bg "$1" 'echo w >/proc/sysrq-trigger')
		while ((SECONDS < deadline)); do
			job_done "$job" && return
			nap 0.1
		done
	fi
	qmp "$1" inject-nmi
	nap 3
}

# on_bg GUEST COMMAND...: start a job and print its name.
# A single argument is shell code; several are a command and its literal arguments.
# The job can call the functions of guest/lib.sh and those that the test defines.
on_bg() {
	local guest=$1 job=$1.$BASHPID.${EPOCHREALTIME//[^0-9]/} name
	shift
	is_running "$guest" || abort "$guest is not running, for: $*"
	{
		for name in $(compgen -A function); do
			[[ $HARNESS_FUNCTIONS == *" $name "* ]] || declare -f "$name"
		done
		((${#GUEST_VARIABLES[@]} == 0)) || declare -p "${GUEST_VARIABLES[@]}"
		if (($# == 1)); then echo "$1"; else echo "${*@Q}"; fi
	} >"$SHARE/$job.sh"
	echo "$*" >"$SHARE/$job.title"
	echo "$job" 1<>"$RUN/$guest.jobs.in"
	echo "$job"
}

job_done() { [[ -s $SHARE/$1.status ]]; }

# wait_job JOB: pass on its output and exit status.
wait_job() {
	local files=$SHARE/$1
	await "${1%%.*}" "$TIMEOUT" "$(<"$files.title")" job_done "$1"
	[[ ! -s $files.out ]] || cat "$files.out"
	[[ ! -s $files.err ]] || sed "s/^/${1%%.*}: /" "$files.err" >&2
	return "$(<"$files.status")"
}

# signal_job JOB [SIGNAL]: signal all its processes; wait_job then collects it.
signal_job() { on "${1%%.*}" signal_job "$1" "${2:-TERM}"; }

# on GUEST COMMAND...: on_bg and wait_job in one.
on() {
	local job
	job=$(on_bg "$@") || return
	wait_job "$job" || return
}

# on_each 'GUEST...' COMMAND...: the same command in several guests at once.
on_each() {
	local guest job jobs=() status=0
	for guest in $1; do
		jobs+=("$(on_bg "$guest" "${@:2}")")
	done
	for job in "${jobs[@]}"; do
		wait_job "$job" || status=$?
	done
	return "$status"
}
