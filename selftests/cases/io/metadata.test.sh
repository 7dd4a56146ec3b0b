#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The server reports only what its metadata stores, whatever happens to state_dir.
# stages: 6.12 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

STATE_DIR=/var/lib/trs

test_an_unmounted_state_dir_fails_the_revoke() {
	export_test_disk vol
	map_as_host a
	run_on_server "umount $STATE_DIR; add_cleanup mount $STATE_DIR
		assert_write_fails EIO 'was unmounted' $EXPORTS/vol/revoke all
		assert_attribute $EXPORTS/vol/clients '$HOST_A * rw connected'
		find_metadata_file vol; file_is_absent \$METADATA_FILE
		mount $STATE_DIR; write_attribute $EXPORTS/vol/revoke all; simulate_crash vol"
	assert_disk_failed trs0 writer_revoked
}

test_no_corrupt_slot_undoes_a_revoke_or_the_dirty_flag() {
	local slot_index

	export_test_disk vol
	map_as_host a
	map_as_host b access_mode=migration
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	start_load trs1 1 4K 4K
	run_on_server "write_attribute $EXPORTS/vol/revoke $HOST_A; find_metadata_file vol
		cp \$METADATA_FILE $SCRATCH/intact"
	kill "$LOAD"
	wait_for_job 20 "$LOAD"
	for slot_index in 0 1; do
		run_on_server "remove_export vol; find_metadata_file vol
			cp $SCRATCH/intact \$METADATA_FILE
			dd if=/dev/zero of=\$METADATA_FILE bs=4096 seek=$slot_index count=1 \
				conv=notrunc status=none
			add_export vol
			assert_attribute $EXPORTS/vol/clients \
				'$HOST_B client b rw @(away|connected)'
			assert_attribute $EXPORTS/vol/data_loss 1"
	done
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	assert_disk_failed trs0 writer_revoked
}

test_a_full_state_dir_has_space_for_the_metadata() {
	run_on_server add_exports vol other unused
	map_as_host a
	map_export other sessname=a
	trs-io /dev/trs1 write 0 4K A
	# shellcheck disable=SC2016
	run_on_server 'for size in 1M 1K; do
			dd if=/dev/zero of=/var/lib/trs/filler.$size bs=$size conv=fsync \
				2>/dev/null || sync
		done'
	assert_write_fails EIO ENOSPC "$MAP" sessname=a device_path=unused
	run_on_server "write_attribute $EXPORTS/vol/revoke all; rmmod trs_server
		add_exports vol other"
	assert_disk_failed trs0 writer_revoked
	trs-io /dev/trs1 check 0 4K A write 0 4K B flush
}

test_a_read_only_state_dir_is_reported() {
	run_on_server add_exports vol other
	map_as_host a
	map_export other sessname=a
	run_on_server "mount -o remount,ro $STATE_DIR; add_cleanup mount -o remount,rw $STATE_DIR"
	assert_write_fails EIO 'cannot write the metadata' "$DISK/unmap_device" normal
	run_on_server "assert_attribute $EXPORTS/vol/clients '$HOST_A * rw away'
		assert_write_fails EIO 'cannot write the metadata' $EXPORTS/other/revoke all"
	verify_io trs1
	run_on_server assert_write_fails EIO 'cannot write the metadata' "$SERVER/ctl/remove_export" \
		other
}

test_a_frozen_state_dir_delays_no_other_export() {
	local revoke

	run_on_server add_exports vol other unused
	map_as_host a
	map_export other sessname=a
	run_on_server "fsfreeze --freeze $STATE_DIR; add_cleanup fsfreeze --unfreeze $STATE_DIR"
	run_on_server assert_errno 'ENOENT|ETIMEDOUT' try_write "$EXPORTS/vol/revoke" all &
	revoke=$!
	assert_stable 1 is_running "$revoke"
	run_on_server "assert_duration 10 'the same export' \
		assert_errno ETIMEDOUT try_write $SERVER/ctl/remove_export vol & removal=\$!
		sleep_seconds 0.5
		assert_duration 2 'another export' remove_export unused
		assert_duration 10 'a revoke' \
			assert_write_fails ETIMEDOUT state_dir $EXPORTS/other/revoke all
		wait \$removal" &
	assert_stable 2 is_running "$!"
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	assert_duration 2 "I/O after a reconnect" verify_io trs1
	wait "$!"
	wait "$revoke"
	run_on_server "fsfreeze --unfreeze $STATE_DIR
		wait_until 5 attribute_matches $EXPORTS/other/revoked $HOST_A"
}

test_metadata_of_version_1_is_migrated() {
	# shellcheck disable=SC2016
	run_on_server 'for name in crashed stopped revoked; do
			find_metadata_file $name
			cp /trs/selftests/fixtures/metadata-v1/$name $METADATA_FILE
			add_export $name
			cmp -n 2328 $METADATA_FILE $METADATA_FILE 0 4096 ||
				fail "the slots of $name differ"
		done'
	run_on_server "rmmod trs_server; add_exports crashed stopped revoked
		assert_attribute $EXPORTS/crashed/clients '$HOST_A client a rw away'
		assert_attribute $EXPORTS/stopped/clients '$HOST_A client a rw away'
		assert_attribute $EXPORTS/revoked/clients ''
		assert_attribute $EXPORTS/crashed/data_loss 1
		assert_attribute $EXPORTS/stopped/data_loss 0"
	load_module trs_client
	assert_write_fails EBUSY "$HOST_A" "$MAP" sessname=b "host_id=$HOST_B" "path=$PATH0" \
		device_path=stopped
	map_export revoked
	verify_io
}

test_metadata_of_version_2_is_migrated() {
	# shellcheck disable=SC2016
	run_on_server 'for name in migrating taken-over; do
			find_metadata_file $name
			cp /trs/selftests/fixtures/metadata-v2/$name $METADATA_FILE
			add_export $name
			for offset in 4 4100; do
				(($(od -An -tu4 -j $offset -N 4 $METADATA_FILE) == 3)) ||
					fail "$name has no version 3 at offset $offset"
			done
		done'
	run_on_server "rmmod trs_server; add_exports migrating taken-over
		assert_attribute $EXPORTS/migrating/clients \
			'$HOST_A client a rw away?$HOST_B client b rw away'
		assert_attribute $EXPORTS/migrating/revoked 'cccccccc-*'
		assert_attribute $EXPORTS/migrating/data_loss 1
		assert_attribute $EXPORTS/taken-over/clients '$HOST_B client b rw away'
		assert_attribute $EXPORTS/taken-over/data_loss 1"
	load_module trs_client
	assert_write_fails EPERM readmit "$MAP" sessname=a "host_id=$HOST_A" "path=$PATH0" \
		device_path=taken-over
	map_export taken-over sessname=b "host_id=$HOST_B"
	verify_io
}

run_tests
