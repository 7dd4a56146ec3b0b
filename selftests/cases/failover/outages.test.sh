#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# With no path, I/O waits or fails as configured, and a failed write never overwrites newer data.
# stages: 6.12 6.1 debug tcp debug-tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_io_waits_while_all_paths_are_down() {
	export_and_map
	assert_attribute "$SESSION/no_path_timeout" -1
	start_load
	cut_all_links
	wait_for_disconnected "$P0" "$P1"
	wait_until 5 attribute_matches "$DISK/state" closed
	assert_attribute "$DISK/reason" '?*'
	has_waiting_io "$LOAD"
	restore_all_links
	assert_duration 10 "I/O resumed" wait_for_load_progress
	assert_attribute "$DISK/state" open
	stop_load
}

disconnect_all() {
	write_attribute "$P0/disconnect" 1
	write_attribute "$P1/disconnect" 1
}

test_no_path_timeout_ends_io_and_sync_on_time() {
	export_and_map
	trs-io /dev/trs0 write 0 64K A flush
	write_attribute "$SESSION/no_path_timeout" 2
	assert_attribute "$SESSION/no_path_timeout" 2
	start_clock
	disconnect_all
	assert_errno EIO trs-io /dev/trs0 write 0 4K B
	read_clock
	echo "a write failed after $ELAPSED ms"
	assert_true "$ELAPSED >= 1900 && $ELAPSED <= 2000 + 1500 * $TIMEOUT_SCALE" "no_path_timeout"
	assert_duration 3 "sync failed" \
		assert_errno EIO trs-io /dev/trs0 buffered write 0 64K B flush
	write_attribute "$P1/reconnect" 1
	wait_until 5 attribute_matches "$DISK/state" open
	trs-io /dev/trs0 check 0 64K A
	verify_io
}

test_timeout_of_0_releases_waiting_io() {
	export_and_map
	disconnect_all
	assert_errno EIO trs-io /dev/trs0 write 0 4K A &
	wait_until 5 has_waiting_io "$!"
	assert_stable 1 is_running "$!"
	write_attribute "$SESSION/no_path_timeout" 0
	assert_duration 1 "the waiting write failed" wait_for_job 1 "$!"
	write_attribute "$P0/reconnect" 1
	assert_backing_data vol 0 4K 0
}

# hold_write: A is held in the device, and its writer is expected to get an error.
hold_write() {
	run_on_server control_disk vol hold 1
	assert_errno EIO trs-io /dev/trs0 write 0 4K A &
	FAILING_WRITER=$!
	run_on_server wait_for_held_bio vol
}

# assert_next_write_is_ordered COMMAND...: runs COMMAND and writes B while A is held in the device.
# B must be written last.
assert_next_write_is_ordered() {
	local writer

	{ "$@"; trs-io /dev/trs0 write 0 4K B; } &
	writer=$!
	wait_until 10 is_blocked_or_done "$writer"
	run_on_server control_disk vol release 1
	wait_for_job 10 "$writer"
	assert_backing_data vol 0 4K B
}

test_a_write_that_timed_out_cannot_overtake_the_next() {
	export_and_map
	hold_write
	cut_all_links
	disconnect_all
	write_attribute "$SESSION/no_path_timeout" 0
	wait_for_job 5 "$FAILING_WRITER"
	write_attribute "$SESSION/no_path_timeout" -1
	restore_all_links
	assert_next_write_is_ordered write_attribute "$P1/reconnect" 1
}

test_a_write_of_an_unmapped_writer_cannot_overtake_the_next_writer() {
	export_and_map "host_id=$HOST_A"
	hold_write
	assert_duration 10 "forced unmap" unmap_disk trs0 force
	wait_for_job 5 "$FAILING_WRITER"
	wait_until 5 file_is_absent /dev/trs0
	echo "its slot is not free while the write is in the device, unless it is revoked"
	assert_write_fails EBUSY "$HOST_A" "$MAP" sessname=next "path=$PATH1" device_path=vol \
		"host_id=$HOST_B"
	run_on_server "{ try_write $EXPORTS/vol/revoke $HOST_A & } &>/dev/null"
	assert_next_write_is_ordered wait_until 10 try_to_map "$HOST_B"
}

try_to_map() {
	try_write "$MAP" sessname=next "path=$PATH1" device_path=vol "host_id=$1" 2>/dev/null
}

test_remove_path_and_unmap_are_bounded_on_a_silent_network() {
	run_on_server add_exports vol other
	map_export vol
	use_round_robin
	trs-io /dev/trs0 write 0 64K A
	cut_all_links
	assert_errno EIO trs-io /dev/trs0 write 64K 128K B &
	FAILING_WRITER=$!
	wait_until 5 has_waiting_io "$!"
	assert_duration 5 "remove_path, with I/O on a silent link" \
		write_attribute "$P0/remove_path" 1
	assert_write_fails EBUSY open "$DISK/unmap_device" normal
	assert_duration 10 "forced unmap" unmap_disk trs0 force
	wait_for_job 5 "$FAILING_WRITER"
	assert_duration 10 "remove_export" run_on_server remove_export vol
	assert_backing_data vol 0 64K A
}

test_unloading_the_client_unmaps_its_disks() {
	export_and_map
	verify_io
	rmmod trs_client
	file_is_absent /sys/block/trs0
	run_on_server assert_attribute "$EXPORTS/vol/clients" ''
}

run_tests
