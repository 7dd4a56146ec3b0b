#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Paths on adapters with different transfer limits work together, in whatever order they connect.
# stages: 6.12 debug
# needs: --rdma strict:mlx5

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

MAX_KB=/sys/block/trs0/queue/max_hw_sectors_kb

# Link 1 gets an adapter that registers 128 KiB at a time, and link 0 keeps one for 1 MiB.
set_up_small_adapter() {
	require_strict_device
	replace_device 1 cxgb4 0 32
	export_test_disk vol
}

test_the_disk_gets_the_limit_of_the_smaller_adapter() {
	set_up_small_adapter
	delay_link 1 20ms
	map_export vol
	assert_attribute $MAX_KB 124
	write_attribute "$P0/disconnect" 1
	trs-io /dev/trs0 write 0 1M A check 0 1M A
}

test_a_smaller_adapter_joins_a_mapped_disk() {
	set_up_small_adapter
	map_export vol "path=$PATH0"
	assert_attribute $MAX_KB 1024
	write_attribute "$SESSION/add_path" "$PATH1"
	use_round_robin
	start_load trs0 2 512 1M
	wait_for_path_writes "$P0" "$P1"
	write_attribute "$P0/disconnect" 1
	stop_load
	trs-io /dev/trs0 shift 512 write 16M 2M A fua 18M 1M A check 16M 3M A \
		buffered write 19M 1M A flush
	assert_backing_data vol 16M 4M A
	assert_no_path_failure "$P1"
}

test_a_large_write_fails_over_to_a_smaller_adapter() {
	local writer

	set_up_small_adapter
	map_export vol "path=$PATH0"
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 1M A &
	writer=$!
	run_on_server wait_for_held_bio vol
	write_attribute "$P0/disconnect" 1
	write_attribute "$SESSION/add_path" "$PATH1"
	run_on_server control_disk vol release 1
	wait_for_job 10 "$writer"
	assert_backing_data vol 0 1M A
	assert_counter "$P1" write_bytes "== $((1 << 20))"
	assert_no_path_failure "$P1"
}

run_tests
