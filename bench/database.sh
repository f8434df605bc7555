# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A row of neighbours.sh: SQLite beside `ionice -c3 tar`, on one ext4. It runs in the guest.

DATABASE_ROWS=16000
TRANSACTIONS=60
share_variables DATABASE_ROWS TRANSACTIONS

# make_files DEVICE: a database of 16 MiB, and 128 MiB to back up.
make_files() {
	mkdir -p /tmp/files/data
	head -c 128M /dev/zero | tr '\0' x | split -b 16M - /tmp/files/data/
	sqlite3 /tmp/files/db "PRAGMA journal_mode = WAL;
		CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance, filler);
		INSERT INTO accounts SELECT value, 0, zeroblob(900) FROM generate_series(1, $DATABASE_ROWS)" >/dev/null
	mke2fs -qFt ext4 -b 4096 -E nodiscard,lazy_itable_init=0,lazy_journal_init=0 -d /tmp/files "$1"
	rm -r /tmp/files
}

forget() { dd "if=$1" iflag=nocache count=0 status=none; }

# tar reads nothing if it writes to /dev/null itself.
back_up() {
	local file
	until [[ -e /tmp/stop ]]; do
		for file in /mnt/data/*; do forget "$file"; done
		ionice -c3 tar cf - -C /mnt data | cat >/dev/null
	done
}

# Each updates one row, which is seldom cached, and commits. Prints how many there were a second.
transactions() {
	local i start
	for ((i = 0; i < TRANSACTIONS; i++)); do
		echo "UPDATE accounts SET balance = balance + 1 WHERE id = $((1 + i * 7919 % DATABASE_ROWS));"
	done >/tmp/sql
	forget /mnt/db
	start=${EPOCHREALTIME/./}
	sqlite3 -bail -cmd 'PRAGMA synchronous = FULL' /mnt/db </tmp/sql
	calculate "$TRANSACTIONS * 1e6 / $((${EPOCHREALTIME/./} - start))"
}

# beside_backup LABEL LEAST: leaves the rate in RATE.
beside_backup() {
	local backup bytes
	rm -f /tmp/stop
	back_up &
	backup=$!
	nap 1
	bytes=$(counter gold idle_bytes)
	RATE=$(transactions)
	bytes=$(($(counter gold idle_bytes) - bytes))
	touch /tmp/stop
	wait "$backup"
	figure "$1: transactions a second" "$RATE" "$2" -
	figure "$1: the backup, MiB a second" "$(calculate "$bytes / 1048576 * $RATE / $TRANSACTIONS")" - -
}

database_and_tar() {
	local disk RATE
	/sbin/modprobe -a ext4
	disk=$(slots_disk 2 8 memory_backed=1 size=256)
	make_files "$disk"
	export_volumes "$disk"
	disk=$(realpath /tmp/gold1)
	set_attributes "/sys/block/${disk#/dev/}/queue" read_ahead_kb=4096 max_sectors_kb=128
	mount "$disk" /mnt
	set_class gold dscp=26
	figure "alone: transactions a second" "$(transactions)" - -
	beside_backup "ionice off" -
	set_class gold ionice=1
	beside_backup "ionice on" "$RATE"
	umount /mnt
}
