#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The loss of a path loses no data, and stalls I/O for a bounded time.
# stages: 6.12 6.1 debug variants tcp debug-tcp strict

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/late-writes.sh
. "${0%/*}/../../lib/late-writes.sh"

test_late_write_on_the_wire() { run_late_write_on_wire; }

test_late_write_after_disconnect() {
	delay_link 0 0ms
	export_and_map
	use_round_robin
	send_late_writes
	write_attribute "$P0/disconnect" 1
	wait_for_job 5 "$WRITER"
	assert_late_write_is_fenced
}

test_late_write_in_the_backing_device() { run_late_write_in_device; }

test_a_fence_does_not_wait_for_the_config_lock() {
	run_late_write_in_device hold_config_lock
	run_on_server rmmod trs_test_config_lock
	assert_counter "$P1" fences '> 0'
}

test_the_server_traces_a_fence() {
	local event

	run_on_server "load_module trs_server; start_tracing"
	run_late_write_in_device
	VALUE=$(on_server cat "$TRACING/trace")
	for event in 'export_state: * new -> live' 'writer_grant: * new epoch=1 status=0' \
		'server_path_state: * live -> fenced' 'server_fence: * status=0' \
		'write_fenced: * 0+4096 fenced_writes=1' 'fenced_write_done: * fenced_writes=0'; do
		[[ $VALUE == *" trs_"$event* ]] || fail "no trs_$event in: $VALUE"
	done
}

test_silent_link_under_writes() {
	export_and_map
	use_round_robin
	start_load trs0 8 4K 16K
	cut_link 0
	wait_for_disconnected "$P0"
	assert_attribute "$P0/last_error" '?*'
	wait_for_path_writes "$P1"
	restore_link 0
	assert_duration 10 "the path reconnected" wait_for_connected "$P0"
	wait_for_path_writes "$P0"
	stop_load
	assert_stall_bounded
	assert_no_path_failure "$P1"
}

test_silent_link_before_writes() {
	export_and_map
	cut_link 1
	start_load trs0 8 4K 16K
	wait_for_disconnected "$P1"
	stop_load
	assert_stall_bounded
	assert_no_path_failure "$P0"
}

test_silent_link_under_large_io() {
	export_and_map
	use_round_robin
	start_load trs0 3 128K 128K
	cut_link 1
	wait_for_disconnected "$P1"
	stop_load
	assert_stall_bounded
}

# Soft-RoCE fails all queue pairs of a link that goes down, including the one for connection
# management, so the RDMA device must be recreated.
test_link_taken_down() {
	export_and_map
	use_round_robin
	start_load
	[[ $TRANSPORT != rdma ]] || add_cleanup 'rdma link delete r0; add_rdma_device 0'
	add_cleanup ip link set eth0 up
	ip link set eth0 down
	wait_for_disconnected "$P0"
	wait_for_path_writes "$P1"
	run_cleanups
	assert_duration 10 "the path reconnected" wait_for_connected "$P0"
	stop_load
	assert_stall_bounded
}

run_tests
