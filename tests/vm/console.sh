# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guests' kernel logs, and what in them fails a test.

KERNEL_REPORTS='WARNING:|BUG:|Oops|kernel BUG|general protection|Kernel panic|Call Trace:|UBSAN:'
KERNEL_REPORTS+='|ODEBUG:|INFO: (task|rcu|trying)|detected stall|suspected memory leak|lockdep is turned off'

# Where each log stood when the case began.
mark_consoles() {
	local file
	for file in "$RUN"/*.console; do
		if [[ -e $file ]]; then stat -c %s "$file" >"$file.mark"; fi
	done
}

# kernel_log GUEST: what its kernel has logged during this case.
kernel_log() {
	local file=$RUN/$1.console mark=0
	[[ ! -e $file.mark ]] || mark=$(<"$file.mark")
	tail -c "+$((mark + 1))" "$file" | tr -d '\r'
}

has_logged() { grep -qE -- "$2" <(kernel_log "$1"); }

# expect_log GUEST REGEX: its kernel logs this during the case, now or soon.
expect_log() { wait_for 30 has_logged "$1" "$2"; }

# A report at any time since boot, or a guest that died by itself, ends the test.
check_consoles() {
	local guest report
	for guest in host target; do
		[[ -e $RUN/$guest.console ]] || continue
		if report=$(grep -aE -m1 "$KERNEL_REPORTS" "$RUN/$guest.console"); then
			say "the kernel of $guest reported: $report"
			: >"$RUN/aborted"
		elif [[ -e $RUN/$guest.pid && -e $RUN/$guest.exited ]]; then
			say "$guest died"
			: >"$RUN/aborted"
		fi
	done
}

# From just before the first report if there is one, else the end of this case's log.
print_consoles() {
	local guest file line
	for guest in host target; do
		file=$RUN/$guest.console
		[[ -e $file ]] || continue
		echo "--- console of $guest"
		if line=$(grep -anE -m1 "$KERNEL_REPORTS" "$file"); then
			line=${line%%:*}
			sed -n "s/\r//; $((line > 20 ? line - 20 : 1)),$((line + 200))p" "$file"
		else
			kernel_log "$guest" | tail -n 40
		fi
	done >&2
}
