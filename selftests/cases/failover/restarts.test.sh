#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The server is reloaded or its exports are added again, with the same or with different devices.
# stages: 6.12 6.1 debug tcp debug-tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_reload_under_load() {
	export_and_map
	start_load
	on_server rmmod trs_server
	wait_until 5 attribute_matches "$DISK/state" closed
	run_on_server "assert_disk_log vol; add_export vol"
	assert_duration 10 "I/O resumed" wait_for_load_progress
	stop_load
}

test_an_orderly_restart_while_the_client_is_disconnected() {
	export_and_map
	trs-io /dev/trs0 write 0 64K A
	cut_all_links
	run_on_server "assert_disk_log vol; rmmod trs_server; assert_disk_log vol 'flush *'
		add_export vol"
	restore_all_links
	assert_duration 15 "I/O resumed" trs-io /dev/trs0 check 0 64K A
	verify_io
}

test_io_resumes_when_an_export_is_added_again() {
	run_on_server add_exports vol other
	map_export vol
	start_load
	assert_duration 10 remove_export run_on_server remove_export vol
	wait_until 5 attribute_matches "$DISK/state" closed
	wait_until 5 has_waiting_io "$LOAD"
	run_on_server add_export vol
	assert_duration 5 "I/O resumed" wait_for_load_progress
	stop_load
	run_on_server remove_export vol
	write_attribute "$SESSION/no_path_timeout" 0
	assert_errno EIO trs-io /dev/trs0 write 8M 4K A
	assert_backing_data vol 8M 4K 0
}

test_a_different_disk_under_the_same_name() {
	export_test_disk vol
	map_export vol access_mode=ro
	map_export vol sessname=w
	trs-io /dev/trs1 write 0 4K A flush
	run_on_server remove_export vol
	assert_errno EIO trs-io /dev/trs1 write 0 4K B &
	wait_until 5 has_waiting_io "$!"
	run_on_server "make_disk other; add_export vol device=/dev/test-other uuid=$HOST_C"
	assert_disk_failed trs1 identity_changed
	wait_for_job 5 "$!"
	wait_for_disk_error 5 trs0 identity_changed
	assert_errno EIO trs-io /dev/trs0 check 0 4K 0
	assert_write_fails EMEDIUMTYPE 'different disk' "$DISK/remap_device" 1
	run_on_server "assert_attribute /sys/block/test-other/test/log ''; remove_export vol
		add_export vol"
	write_attribute /sys/block/trs1/trs/remap_device 1
	trs-io /dev/trs1 check 0 4K A
}

test_a_remap_reports_the_result_of_its_open() {
	local remap

	export_and_map "path=$PATH0"
	write_attribute "$DISK/remap_device" 1
	run_on_server 'add_export other; remove_export vol'
	assert_write_fails ENOENT vol "$DISK/remap_device" 1
	run_on_server add_export vol
	write_attribute "$DISK/remap_device" 1
	assert_attribute "$DISK/state" open

	write_attribute "$P0/disconnect" 1
	run_on_server "remove_export vol; make_disk small 32; add_export vol device=/dev/test-small"
	assert_errno ERANGE try_write "$DISK/remap_device" 1 &
	remap=$!
	assert_stable 1 is_running "$remap"
	write_attribute "$P0/reconnect" 1
	wait_for_job 5 "$remap"
	assert_disk_failed trs0 capacity_reduced
	write_attribute "$DISK/remap_device" 1
	trs-io /dev/trs0 write 0 4K A
}

test_another_block_size_under_the_same_uuid() {
	export_and_map
	run_on_server 'remove_export vol; make_disk other 64 4096
		add_export vol device=/dev/test-other'
	assert_disk_failed trs0 identity_changed
	run_on_server assert_attribute /sys/block/test-other/test/log ''
}

test_corrupt_metadata_fails_the_export() {
	export_and_map
	# shellcheck disable=SC2016
	run_on_server 'remove_export vol
		for file in /var/lib/trs/!(lost+found); do printf %8192s corrupt >"$file"; done
		compute_uuid vol
		assert_write_fails EUCLEAN metadata $SERVER/ctl/add_export name=vol \
			device=/dev/test-vol uuid=$UUID'
}

run_tests
