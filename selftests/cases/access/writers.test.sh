#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# One writer, two for a migration, and takeover.
# stages: 6.12 6.1 debug tcp debug-tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_a_second_writer_is_rejected() {
	export_test_disk vol
	map_as_host a
	verify_io trs0 A
	assert_host_map_fails EBUSY "$HOST_A" b
	assert_host_map_fails EBUSY "$HOSTNAME" b
	map_as_host b access_mode=ro
	trs-io /dev/trs1 check 8M 132K A
	run_on_server assert_attribute "$EXPORTS/vol/clients" \
		"$HOST_A $HOSTNAME a rw connected"$'\n'"$HOST_B $HOSTNAME b ro connected"
	unmap_disk trs0
	map_as_host c
	verify_io trs0 C
}

test_a_disconnected_writer_keeps_its_slot() {
	export_test_disk vol
	map_as_host a
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	run_on_server 'rmmod trs_server; add_export vol'
	run_on_server assert_attribute "$EXPORTS/vol/clients" "$HOST_A * rw away"
	assert_host_map_fails EBUSY "$HOST_A" b
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	verify_io
}

test_migration_admits_two() {
	export_test_disk vol
	map_as_host a
	map_as_host b access_mode=migration
	assert_attribute /sys/block/trs1/trs/access_mode migration
	assert_host_map_fails EBUSY writer c access_mode=migration
	verify_io trs0 A
	trs-io /dev/trs1 check 8M 132K A
	verify_io trs1 B
	unmap_disk trs0
	assert_host_map_fails EBUSY "$HOST_B" c
	verify_io trs1 C
}

test_revoking_a_connected_writer() {
	export_test_disk vol
	map_as_host a
	start_load
	run_on_server assert_write_fails ENOENT "$HOST_C" "$EXPORTS/vol/revoke" "$HOST_C"
	run_on_server write_attribute "$EXPORTS/vol/revoke" "$HOST_A"
	map_as_host b
	trs-io /dev/trs1 write 0 512K B
	assert_disk_failed trs0 writer_revoked
	! wait_for_job 5 "$LOAD" || fail "the revoked writer's I/O succeeded"
	assert_write_fails EBUSY "$HOST_B" "$DISK/remap_device" 1
	assert_attribute "$DISK/reason" '*revoked*'
	assert_backing_data vol 0 512K B
	unmap_disk trs1
	write_attribute "$DISK/remap_device" 1
	verify_io trs0
}

# When it reconnects the export has no writer, so only its stale epoch can reject it.
test_a_revoked_writer_reconnects_with_io_queued() {
	local writer

	export_test_disk vol
	map_as_host a
	cut_link 0
	trs-io /dev/trs0 write 0 64K A 2>/dev/null &
	writer=$!
	wait_until 5 has_waiting_io "$writer"
	run_on_server write_attribute "$EXPORTS/vol/revoke" all
	map_export vol sessname=b "host_id=$HOST_B" "path=$PATH1"
	trs-io /dev/trs1 write 0 64K B
	unmap_disk trs1
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	restore_link 0
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	wait_until 10 has_exited "$writer"
	assert_backing_data vol 0 64K B
	! wait "$writer" || fail "the revoked writer's I/O succeeded"
	assert_disk_failed trs0 writer_revoked
}

# The server receives no CLOSE, and the reloaded module has another boot ID.
test_a_rebooted_client_can_map_again() {
	export_and_map
	verify_io trs0 A
	cut_all_links
	write_attribute "$P0/disconnect" 1
	write_attribute "$P1/disconnect" 1
	unmap_disk trs0 force
	rmmod trs_client
	restore_all_links
	run_on_server assert_attribute "$EXPORTS/vol/clients" '* rw *'
	assert_duration 6 "mapped again" map_export vol
	trs-io /dev/trs0 check 8M 132K A
	verify_io trs0 B
}

# The duplicate host is the server guest, as its own client.
test_a_duplicate_host_id_is_rejected() {
	export_and_map "host_id=$HOST_A"
	assert_attribute "$SESSION/host_id" "$HOST_A"
	start_load trs0 1 4K 4K
	run_on_server "load_module trs_client
		assert_write_fails ENOTUNIQ $HOST_A $MAP sessname=s host_id=$HOST_A \
		path=$PREFIX:${SERVER_IP4[0]},$PREFIX:${SERVER_IP4[0]} device_path=vol"
	stop_load
	assert_no_path_failure "$P0" "$P1"
}

run_tests
