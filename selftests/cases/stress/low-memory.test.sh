#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Writeback makes progress in a client that is short of memory.
# stages: 6.12 tcp
# needs: --client-memory 320

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

CASE_TIMEOUT=600

test_writeback_of_three_times_memory_across_an_outage() {
	local writer

	read_attribute /proc/meminfo
	[[ $VALUE =~ MemTotal:\ *([0-9]+) ]]
	((BASH_REMATCH[1] <= 320 << 10)) || skip_case "needs a client of 320 MiB"
	export_test_disk vol "device=$LAB_DATA_DISK"
	map_export vol
	raise_atomic_reserve
	# Soft-RoCE warns if it has to resume an RDMA read, as it does when reclaim stalls the client.
	# Writes of this size travel inline.
	write_attribute /sys/block/trs0/queue/max_sectors_kb 64
	trs-io /dev/trs0 buffered step 256K write 0 960M A flush &
	writer=$!
	wait_until 180 has_written 320
	cut_all_links
	wait_for_disconnected "$P0" "$P1"
	is_running "$writer"
	restore_all_links
	assert_duration 360 "the rest was written" wait_for_job 360 "$writer"
	on_server trs-io "$LAB_DATA_DISK" check 0 960M A
}

# has_written MIB
has_written() {
	read -r _ _ _ _ _ _ VALUE _ </sys/block/trs0/stat
	((VALUE >= $1 * 2048))
}

run_tests
