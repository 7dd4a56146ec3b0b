#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# One disk of a session fails its I/O by its own no_path_timeout, while the others wait.
# stages: 6.12 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

OTHER_DISK=/sys/block/trs1/trs

# map_two_disks [OPTION...]: vol becomes trs0, with the options, and other becomes trs1.
map_two_disks() {
	export_test_disk vol
	export_test_disk other
	map_export vol "$@"
	map_export other
}

disconnect_all() {
	write_attribute "$P0/disconnect" 1
	write_attribute "$P1/disconnect" 1
}

test_one_disk_fails_on_time_and_the_other_waits() {
	local writer

	map_two_disks no_path_timeout=1
	assert_attribute "$DISK/no_path_timeout" 1
	assert_attribute "$OTHER_DISK/no_path_timeout" session
	assert_attribute "$SESSION/no_path_timeout" -1
	cut_all_links
	trs-io /dev/trs1 write 0 4K B &
	writer=$!
	# With the session's timeout, the last path would fail only after 5 s.
	assert_duration 3 "the write failed" assert_errno EIO trs-io /dev/trs0 write 0 4K A
	assert_stable 1 is_running "$writer"
	restore_all_links
	wait_for_job 15 "$writer"
	assert_backing_data other 0 4K B
	verify_io
}

test_a_disk_outlasts_the_timeout_of_its_session() {
	local writer

	map_two_disks no_path_timeout=-1
	write_attribute "$SESSION/no_path_timeout" 0
	disconnect_all
	assert_errno EIO trs-io /dev/trs0 write 0 4K A &
	writer=$!
	wait_until 5 has_waiting_io "$writer"
	assert_errno EIO trs-io /dev/trs1 write 0 4K B
	assert_stable 1 is_running "$writer"
	write_attribute "$DISK/no_path_timeout" session
	assert_duration 1 "the waiting write failed" wait_for_job 1 "$writer"

	echo "a longer timeout applies at once"
	write_attribute "$DISK/no_path_timeout" 1000000
	trs-io /dev/trs0 write 0 4K C &
	writer=$!
	wait_until 5 has_waiting_io "$writer"
	write_attribute "$P0/reconnect" 1
	wait_for_job 5 "$writer"
	assert_backing_data vol 0 4K C
}

test_the_timeout_applies_while_the_export_is_missing() {
	local writer

	map_two_disks no_path_timeout=1
	run_on_server "remove_export vol; remove_export other"
	trs-io /dev/trs1 write 0 4K B &
	writer=$!
	assert_duration 3 "the write failed" assert_errno EIO trs-io /dev/trs0 write 0 4K A
	assert_stable 1 is_running "$writer"
	run_on_server add_exports vol other
	wait_for_job 5 "$writer"
	assert_backing_data other 0 4K B
}

# A write of each disk is held in its device. trs0's fails, and trs1's waits for the fence.
run_failed_write_beside_a_waiting_one() {
	local failing_writer waiting_writer next_writer

	map_two_disks
	write_attribute "$P1/remove_path" 1
	run_on_server "control_disk vol hold 1; control_disk other hold 1"
	assert_errno EIO trs-io /dev/trs0 write 0 4K A &
	failing_writer=$!
	trs-io /dev/trs1 write 0 4K C write 0 4K D &
	waiting_writer=$!
	run_on_server "wait_for_held_bio vol; wait_for_held_bio other"
	# The server must not see the disconnect, so that only the fence orders the writes.
	cut_link 0
	write_attribute "$P0/disconnect" 1
	write_attribute "$DISK/no_path_timeout" 0
	wait_for_job 5 "$failing_writer"
	is_running "$waiting_writer" || fail "the write of trs1 ended with that of trs0"
	write_attribute "$DISK/no_path_timeout" session
	trs-io /dev/trs0 write 0 4K B &
	next_writer=$!
	write_attribute "$SESSION/add_path" "$PATH1"
	wait_until 10 is_blocked_or_done "$next_writer"
	run_on_server "control_disk vol release 1; control_disk other release 1"
	wait_for_job 10 "$next_writer"
	wait_for_job 10 "$waiting_writer"
	assert_backing_data vol 0 4K B
	assert_backing_data other 0 4K D
}

test_a_failed_write_cannot_overtake_the_next() { run_failed_write_beside_a_waiting_one; }

test_a_failed_write_cannot_overtake_the_next_over_tcp() {
	[[ $TRANSPORT == rdma ]] || skip_case "the default paths are TCP"
	select_paths tcp tcp
	run_failed_write_beside_a_waiting_one
}

test_invalid_timeouts_change_nothing() {
	local value

	export_and_map no_path_timeout=7
	for value in -2 1000001 soon 1s; do
		assert_write_fails EINVAL "$value*-1 to 1000000, or session" \
			"$DISK/no_path_timeout" "$value"
	done
	assert_attribute "$DISK/no_path_timeout" 7
	assert_write_fails EINVAL no_path_timeout "$MAP" sessname=s device_path=other \
		no_path_timeout=-2
}

run_tests
