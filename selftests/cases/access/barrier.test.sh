#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A change of writer is a barrier: no write of the previous writer completes after it or is lost.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_a_dirty_page_does_not_survive_a_remap() {
	local holder

	export_test_disk vol
	map_as_host a
	trs-io /dev/trs0 buffered write 0 4K A pause &
	holder=$!
	wait_until 5 is_stopped "$holder"
	run_on_server write_attribute "$EXPORTS/vol/revoke" "$HOST_A"
	map_as_host b
	trs-io /dev/trs1 write 0 4K B
	unmap_disk trs1
	wait_for_disk_error 5 trs0 writer_revoked
	assert_write_fails EBUSY 'trs0 is open' "$DISK/remap_device" 1
	kill -CONT "$holder"
	wait_for_job 5 "$holder"
	write_attribute "$DISK/remap_device" 1
	trs-io /dev/trs0 buffered flush check 0 4K B
	assert_backing_data vol 0 4K B
}

test_revoke_and_remove_export_fail_until_the_writes_have_ended() {
	local revoke

	run_on_server add_exports vol other
	map_as_host a
	map_export other sessname=a
	run_on_server 'control_disk vol hold 1; control_disk other hold 1'
	trs-io /dev/trs0 write 0 4K A 2>/dev/null &
	trs-io /dev/trs1 write 0 4K A 2>/dev/null &
	run_on_server 'wait_for_held_bio vol; wait_for_held_bio other'
	run_on_server assert_duration 10 revoke \
		assert_errno ETIMEDOUT try_write "$EXPORTS/vol/revoke" "$HOST_A" &
	revoke=$!
	run_on_server "assert_duration 10 remove_export \
		assert_write_fails ETIMEDOUT 'test-other stays claimed' \
			$SERVER/ctl/remove_export other"
	wait "$revoke"
	run_on_server "kernel_log_matches '*revoke: the writer stays revoked*test-vol*'
		assert_attribute $EXPORTS/vol/revoked $HOST_A; file_is_absent $EXPORTS/other"

	echo "both can be repeated, and return when the writes have completed"
	run_on_server "write_attribute $EXPORTS/vol/revoke $HOST_A & revoke=\$!
		remove_export other & removal=\$!
		assert_stable 1 is_running \$revoke; is_running \$removal
		control_disk vol release 1; control_disk other release 1
		wait \$revoke; wait \$removal
		assert_disk_log vol 'write 0 4096 *'$'\n''flush *'
		assert_disk_log other 'write 0 4096 *'$'\n''flush *'"
}

test_unmap_and_revoke_flush_the_device() {
	local unmapping

	export_test_disk vol
	map_as_host a
	trs-io /dev/trs0 write 0 4K A
	run_on_server control_disk vol hold 1
	unmap_disk trs0 &
	unmapping=$!
	run_on_server "wait_for_held_bio vol; assert_disk_log vol 'flush *'
		assert_attribute $EXPORTS/vol/clients '$HOST_A * rw away'"
	is_running "$unmapping"
	run_on_server control_disk vol release 1
	wait_for_job 5 "$unmapping"
	run_on_server assert_attribute "$EXPORTS/vol/clients" ''

	map_as_host b
	trs-io /dev/trs0 write 0 4K B
	run_on_server "write_attribute $EXPORTS/vol/revoke all; assert_disk_log vol 'flush *'
		simulate_crash vol; assert_attribute $EXPORTS/vol/data_loss 0"
}

test_the_next_writer_waits_for_the_flush() {
	local reader

	export_test_disk vol
	map_as_host a
	trs-io /dev/trs0 write 0 4K A
	run_on_server "control_disk vol hold 1; { try_write $EXPORTS/vol/revoke all & } &>/dev/null
		wait_for_held_bio vol; assert_disk_log vol 'flush *'"
	map_as_host b
	trs-io /dev/trs1 check 0 4K A &
	reader=$!
	assert_stable 1 is_running "$reader"
	run_on_server control_disk vol release 1
	wait_for_job 5 "$reader"
}

test_unmap_reports_a_failed_flush() {
	export_test_disk vol
	map_as_host a
	trs-io /dev/trs0 write 0 4K A
	run_on_server control_disk vol fail 5
	assert_write_fails EIO 'flush of /dev/test-vol failed' "$DISK/unmap_device" normal
	file_is_absent /sys/block/trs0
	run_on_server "control_disk vol fail 0; assert_attribute $EXPORTS/vol/data_loss 1
		assert_attribute $EXPORTS/vol/clients ''"
}

test_unmap_reports_an_unconfirmed_close() {
	export_test_disk vol
	map_as_host a
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	assert_write_fails ETIMEDOUT 'not confirmed' "$DISK/unmap_device" normal
	file_is_absent /sys/block/trs0
	run_on_server add_export other
	map_export other
	run_on_server remove_export other
	wait_until 5 attribute_matches "$DISK/reason" '*no export named other*'
	assert_write_fails ENOENT 'keeps this host as a writer' "$DISK/unmap_device" normal
}

test_a_revoked_host_requires_readmission() {
	export_test_disk vol
	map_as_host a
	run_on_server "write_attribute $EXPORTS/vol/revoke $HOST_A"
	unmap_disk trs0
	rmmod trs_client
	run_on_server "rmmod trs_server; add_export vol"
	load_module trs_client
	assert_host_map_fails EPERM revoked a
	map_as_host a access_mode=ro
	unmap_disk trs0
	run_on_server "assert_attribute $EXPORTS/vol/revoked $HOST_A
		assert_write_fails ENOENT $HOST_B $EXPORTS/vol/readmit $HOST_B
		write_attribute $EXPORTS/vol/readmit $HOST_A
		assert_attribute $EXPORTS/vol/revoked ''"
	map_as_host a
	run_on_server "write_attribute $EXPORTS/vol/revoke all"
	unmap_disk trs0

	echo "an override that fails for another reason leaves the host revoked"
	map_as_host b
	assert_host_map_fails EBUSY "$HOST_B" a readmit=1
	unmap_disk trs0
	assert_host_map_fails EPERM revoked a
	map_as_host a readmit=1
	verify_io
	run_on_server assert_attribute "$EXPORTS/vol/revoked" ''
}

test_a_remap_overrides_only_what_the_disk_has_reported() {
	export_test_disk vol
	map_as_host a
	trs-io /dev/trs0 write 0 4K A
	run_on_server simulate_crash vol
	assert_disk_failed trs0 cache_lost
	run_on_server write_attribute "$EXPORTS/vol/revoke" all
	assert_write_fails EPERM revoked "$DISK/remap_device" 1
	assert_attribute "$DISK/reason" 'this host was revoked*'

	echo "an interrupted remap has no effect when the path returns"
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	try_write "$DISK/remap_device" 1 &
	assert_stable 1 is_running "$!"
	kill -KILL "$!"
	wait_until 5 has_exited "$!"
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	run_on_server assert_stable 1 attribute_matches "$EXPORTS/vol/revoked" "$HOST_A"
	write_attribute "$DISK/remap_device" 1
	verify_io
	assert_attribute "$DISK/data_loss" 1
}

test_migration_ends_when_the_first_writer_leaves() {
	local holder

	export_test_disk vol
	map_as_host a
	map_as_host b access_mode=migration
	trs-io /dev/trs1 buffered check 0 4K 0 pause check 0 4K A &
	holder=$!
	wait_until 5 is_stopped "$holder"
	trs-io /dev/trs0 write 0 4K A
	unmap_disk trs0
	wait_until 5 attribute_matches /sys/block/trs1/trs/access_mode rw
	kill -CONT "$holder"
	wait_for_job 5 "$holder"

	echo "a remap does not start another migration"
	map_as_host a access_mode=migration
	run_on_server write_attribute "$EXPORTS/vol/revoke" "$HOST_A"
	wait_for_disk_error 5 trs0 writer_revoked
	assert_write_fails EBUSY "$HOST_B" "$DISK/remap_device" 1
}

run_tests
