#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A backing device that hangs, fails, is removed or changes size.
# stages: 6.12 6.1 debug tcp debug-tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

map_two_exports() {
	run_on_server add_exports vol other
	map_export vol
	map_export other
}

test_a_hung_device_blocks_only_its_own_disk() {
	map_two_exports
	use_round_robin
	write_attribute /sys/block/trs0/queue/io_timeout 1000
	start_load trs0 32 4K 32K
	run_on_server control_disk vol hold 100000
	run_on_server wait_for_held_bio vol
	wait_until 5 kernel_log_matches '*trs0: @(READ|WRITE) of * is stuck in the server*'
	assert_duration 2 "I/O to the other disk" verify_io trs1 A
	write_attribute "$P0/disconnect" 1
	assert_duration 2 "I/O to the other disk after a failover" verify_io trs1 B
	run_on_server control_disk vol release 1
	stop_load
}

test_errors_arrive_as_the_right_status() {
	local errno

	map_two_exports
	for errno in '5 Input/output error' '28 No space left on device' '61 No data available' \
		'84 Invalid or incomplete multibyte or wide character' '121 Remote I/O error' \
		'52 Invalid exchange'; do
		STRERROR[EXPECTED]=${errno#* }
		run_on_server control_disk vol fail "${errno%% *}"
		assert_errno EXPECTED trs-io /dev/trs0 write 0 4K A
		assert_errno EXPECTED trs-io /dev/trs0 check 0 128K A
	done
	! trs-io /dev/trs0 flush 2>/dev/null || fail "a flush succeeded"
	verify_io trs1
	run_on_server control_disk vol fail 0
	verify_io trs0
	read_counter "$P0" errors
	assert_counter "$P1" errors "+ $VALUE >= 13"
	assert_no_path_failure "$P0" "$P1"
}

test_a_removed_device_fails_only_its_own_disk() {
	map_two_exports
	verify_io trs0
	start_uevent_monitor
	run_on_server write_attribute /sys/module/trs_test_disk/parameters/remove test-vol
	assert_disk_failed trs0 device_removed
	wait_for_uevent 'change trs0'
	run_on_server "assert_attribute $EXPORTS/vol/state removed
		assert_attribute $EXPORTS/other/state ok; remove_export vol"
	verify_io trs1
}

test_a_device_with_stuck_io_stays_claimed() {
	local rmmod_job

	map_two_exports
	run_on_server control_disk vol hold 1
	assert_errno EIO trs-io /dev/trs0 write 0 4K A &
	run_on_server wait_for_held_bio vol
	assert_duration 5 remove_path write_attribute "$P0/remove_path" 1
	assert_duration 10 "forced unmap" unmap_disk trs0 force
	wait_for_job 5 "$!"
	run_on_server assert_duration 10 remove_export \
		assert_errno ETIMEDOUT try_write "$SERVER/ctl/remove_export" vol
	run_on_server "file_is_absent $EXPORTS/vol; compute_uuid vol; make_disk spare
		assert_write_fails EBUSY test-vol $SERVER/ctl/add_export name=again \
			device=/dev/test-vol
		assert_write_fails EEXIST uuid $SERVER/ctl/add_export name=again \
			device=/dev/test-spare uuid=\$UUID"
	verify_io trs1
	on_server rmmod trs_server &
	rmmod_job=$!
	assert_stable 1 is_running "$rmmod_job"
	run_on_server control_disk vol release 1
	wait_for_job 10 "$rmmod_job"
	run_on_server 'add_export vol; trs-io /dev/test-vol check 0 4K A'
}

test_growth_reaches_every_client() {
	export_and_map
	map_export vol sessname=offline access_mode=ro "path=$PATH1" "host_id=$HOST_B"
	write_attribute "$CLIENT/offline/paths/$PATH1/disconnect" 1
	start_uevent_monitor
	run_on_server control_disk vol resize 96
	assert_duration 3 "the connected client resized its disk" \
		wait_until 3 attribute_matches /sys/block/trs0/size $((96 * 2048))
	wait_for_uevent 'change trs0 1'
	trs-io /dev/trs0 write 95M 4K A
	write_attribute "$CLIENT/offline/paths/$PATH1/reconnect" 1
	wait_until 3 attribute_matches /sys/block/trs1/size $((96 * 2048))
	wait_for_uevent 'change trs1 1'
	trs-io /dev/trs1 check 95M 4K A
	run_on_server "control_disk vol resize 128; write_attribute $EXPORTS/vol/rescan 1
		assert_attribute $EXPORTS/vol/size $((128 << 20))"
	wait_until 3 attribute_matches /sys/block/trs0/size $((128 * 2048))
}

test_a_shrink_fails_the_disk_until_it_is_remapped() {
	export_and_map
	verify_io
	start_uevent_monitor
	run_on_server "control_disk vol resize 32; write_attribute $EXPORTS/vol/rescan 1"
	assert_disk_failed trs0 capacity_reduced
	wait_for_uevent 'change trs0'
	kernel_log_matches '*trs0*shrank*'
	write_attribute "$DISK/remap_device" 1
	wait_for_uevent 'change trs0'
	assert_attribute "$DISK/state" open
	assert_attribute /sys/block/trs0/size $((32 * 2048))
	trs-io /dev/trs0 check 8M 132K W check 0 4K 0
}

run_tests
