#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The server flushes periodically, and reports to every client that writes may have been lost.
# stages: 6.12 6.1 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

has_flushed() { attribute_matches "/sys/block/test-$1/test/log" '*flush*'; }

# The flags follow the UUID and the header's counters, two writers and 32 sessions.
is_metadata_clean() { find_metadata_file "$1"; cmp -s -n 4 "$METADATA_FILE" /dev/zero 36; }

test_an_idle_disk_is_flushed_and_survives_a_crash() {
	export_test_disk vol
	map_as_host a
	map_as_host b access_mode=ro
	trs-io /dev/trs0 write 0 4K A
	run_on_server "$(declare -f has_flushed is_metadata_clean)
		assert_duration 5 flush wait_until 6 has_flushed vol
		wait_until 3 is_metadata_clean vol
		simulate_crash vol; assert_attribute $EXPORTS/vol/data_loss 0; assert_disk_log vol"
	trs-io /dev/trs1 check 0 4K A

	echo "while the metadata is clean, no change stays in the cache"
	run_on_server "fsfreeze --freeze /var/lib/trs; add_cleanup fsfreeze --unfreeze /var/lib/trs"
	trs-io /dev/trs0 check 0 4K A write 0 4K B zero 8K 8K
	run_on_server "assert_disk_log vol 'write 0 4096 fua *' 'zero 8192 8192 *'$'\n''flush *'
		fsfreeze --unfreeze /var/lib/trs"
	wait_until 5 is_write_cached
	run_on_server simulate_crash vol
	assert_disk_failed trs0 cache_lost
}

is_write_cached() {
	trs-io /dev/trs0 write 0 4K C
	on_server grep -q 'write 0 4096 -' /sys/block/test-vol/test/log
}

test_data_loss_is_reported_to_readers_and_later_openers() {
	export_test_disk vol
	map_as_host a
	map_as_host b access_mode=ro
	trs-io /dev/trs0 write 0 4K A
	run_on_server "simulate_crash vol; assert_attribute $EXPORTS/vol/data_loss 1"
	assert_disk_failed trs0 cache_lost
	wait_for_disk_error 5 trs1 cache_lost
	write_attribute /sys/block/trs1/trs/remap_device 1
	unmap_disk trs0
	run_on_server "rmmod trs_server; add_export vol"
	map_as_host c
	assert_attribute "$DISK/data_loss" 1
	kernel_log_matches '*trs0: its export may have lost*'

	echo "a later writer cannot clear data_loss"
	trs-io /dev/trs0 write 0 4K C flush
	run_on_server simulate_crash vol
	trs-io /dev/trs0 check 0 4K C
	run_on_server "assert_attribute $EXPORTS/vol/data_loss 1
		assert_write_fails EINVAL 'not 0' $EXPORTS/vol/data_loss 1
		write_attribute $EXPORTS/vol/data_loss 0"
	wait_until 5 attribute_matches "$DISK/data_loss" 0
}

test_a_writer_with_no_unflushed_writes_clears_data_loss() {
	export_test_disk vol
	map_as_host a
	trs-io /dev/trs0 write 0 4K A flush
	run_on_server simulate_crash vol
	trs-io /dev/trs0 check 0 4K A
	run_on_server assert_attribute "$EXPORTS/vol/data_loss" 0
	wait_until 5 is_write_cached
	run_on_server simulate_crash vol
	assert_disk_failed trs0 cache_lost
	run_on_server assert_attribute "$EXPORTS/vol/data_loss" 1
	write_attribute "$DISK/remap_device" 1
	run_on_server assert_attribute "$EXPORTS/vol/data_loss" 0
}

test_data_loss_is_reported_to_both_migration_writers() {
	export_test_disk vol
	map_as_host a
	map_as_host b access_mode=migration
	trs-io /dev/trs0 write 0 4K A
	run_on_server simulate_crash vol
	assert_disk_failed trs1 cache_lost
	run_on_server assert_attribute "$EXPORTS/vol/data_loss" 1
}

# The device reports the error once, to the server's flush, and the client's would succeed.
test_a_failed_background_flush_is_a_loss() {
	local flusher

	export_and_map
	trs-io /dev/trs0 write 0 4K A
	run_on_server "control_disk vol hold 1
		wait_until 6 attribute_matches /sys/block/test-vol/test/held 1"
	assert_errno EIO trs-io /dev/trs0 flush &
	flusher=$!
	assert_stable 1 is_running "$flusher"
	run_on_server "control_disk vol fail 5; control_disk vol release 1; control_disk vol fail 0"
	wait_for_job 5 "$flusher"
	assert_disk_failed trs0 cache_lost
}

test_a_failed_flush_of_the_client_is_a_loss() {
	export_and_map
	trs-io /dev/trs0 write 0 4K A
	run_on_server control_disk vol fail 5
	assert_errno EIO trs-io /dev/trs0 flush
	run_on_server control_disk vol fail 0
	assert_disk_failed trs0 cache_lost
	run_on_server assert_attribute "$EXPORTS/vol/data_loss" 1
}

run_tests
