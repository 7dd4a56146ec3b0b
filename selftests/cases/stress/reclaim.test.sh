#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Memory reclaim that depends on trs makes progress, and fails no path.
# stages: long tcp
# needs: --memory 256

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

CASE_TIMEOUT=400

require_small_guests() {
	read_attribute /proc/meminfo
	[[ $VALUE =~ MemTotal:\ *([0-9]+) ]]
	((BASH_REMATCH[1] <= 256 << 10)) || skip_case "needs guests of 256 MiB"
}

# run_with_swap COMMAND...: not with add_cleanup, which runs while the server removes its export.
run_with_swap() {
	local status=0

	export_test_disk vol "device=$LAB_DATA_DISK"
	# A reconnect then needs more memory than reclaim can find without I/O.
	map_export vol nr_queues=16
	raise_atomic_reserve
	mkswap -q /dev/trs0
	swapon /dev/trs0
	mkdir -p "$SCRATCH/tmpfs"
	mount -t tmpfs -o size=300M none "$SCRATCH/tmpfs"
	truncate -s 240M "$SCRATCH/tmpfs/file"
	"$@" &
	wait "$!" || status=$?
	umount "$SCRATCH/tmpfs"
	swapoff /dev/trs0
	return "$status"
}

fill_and_verify_tmpfs() {
	assert_duration 300 "240 MiB written and read back" \
		trs-io "$SCRATCH/tmpfs/file" buffered step 256K write 0 240M A check 0 240M A
}

test_swap_on_a_trs_disk_fails_no_path() {
	require_small_guests
	run_with_swap fill_and_verify_tmpfs
	assert_counter "$P0" write_bytes '> 20 << 20'
	assert_no_path_failure "$P0" "$P1"
}

# The server drives this, since the client can start no process until it has reconnected.
swap_during_outage() {
	run_on_server "(
		until read -r _ _ _ _ _ _ sectors _ </sys/block/vdb/stat
		((sectors > \${first:=\$sectors} + 20000)); do
			sleep_seconds 0.05
		done
		drop_input cut iifname '\"eth*\"'
		sleep_seconds 10
		accept_input cut
	) &"
	fill_and_verify_tmpfs
}

test_paths_reconnect_while_swap_waits_for_them() {
	require_small_guests
	run_with_swap swap_during_outage
	assert_counter "$P0" reconnects '> 0'
	assert_counter "$P1" reconnects '> 0'
}

test_a_host_writes_more_than_its_memory_to_its_own_export() {
	local path=$PREFIX:${SERVER_IP4[0]}@$PREFIX:${SERVER_IP4[0]}

	require_small_guests
	run_on_server "add_export vol device=$LAB_DATA_DISK
		load_module trs_client
		write_attribute $MAP sessname=s path=$path device_path=vol"
	assert_duration 300 "400 MiB written" \
		run_on_server trs-io /dev/trs0 buffered step 256K write 0 400M B flush
	on_server trs-io "$LAB_DATA_DISK" check 0 400M B
	run_on_server assert_attribute "$SESSION/paths/$path/last_error" ''
}

run_tests
