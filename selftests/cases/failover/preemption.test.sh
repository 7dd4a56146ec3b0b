#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# One host fences another with a persistent reservation, while links, hosts and devices fail.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/reservations.sh
. "${0%/*}/../../lib/reservations.sh"

# Below the timeout of a last path, and long enough for two commands.
DELAY_SECONDS=4

# Without a write cache, only reservations change the metadata, and a crash fails no disk.
export_uncached_disk() {
	run_on_server 'make_disk vol 64 512 0'
	export_test_disk vol shared=1
}

# The victim a holds the reservation, and the survivor b is registered.
register_victim_and_survivor() {
	trs-pr /dev/trs0 register 0 0xa reserve 0xa $REGISTRANTS_ONLY
	trs-pr /dev/trs1 register 0 0xb
}

# Sets WRITER, whose write is held in the device, and ABORT, which has taken the reservation.
start_abort_behind_held_write() {
	register_victim_and_survivor
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 4K A 2>/dev/null &
	WRITER=$!
	run_on_server wait_for_held_bio vol
	trs-pr /dev/trs1 abort 0xb 0xa $REGISTRANTS_ONLY &
	ABORT=$!
	run_on_server wait_until 5 attribute_matches "$EXPORTS/vol/registrants" "$HOST_B 0xb holder"
}

assert_abort_waits() { is_running "$ABORT" || fail "the abort returned before the write ended"; }

test_abort_waits_for_a_write_in_the_device() {
	map_shared_hosts a b
	start_abort_behind_held_write
	assert_stable 1 assert_abort_waits

	echo "so does the copy that is resent after a failover"
	write_attribute "$CLIENT/b/add_path" "$PATH1"
	write_attribute "$CLIENT/b/paths/$PATH0/disconnect" 1
	wait_until 5 counter_satisfies "$CLIENT/b/paths/$PATH1" fences '> 0'
	assert_stable 1 assert_abort_waits
	run_on_server control_disk vol release 1
	wait_for_job 5 "$ABORT"
	trs-io /dev/trs1 write 0 4K B
	wait_until 5 has_exited "$WRITER"
	assert_backing_data vol 0 4K B

	echo "the victim can write again once it has registered"
	assert_disk_access trs0 r
	trs-pr /dev/trs0 register 0 0xa
	assert_disk_access trs0 rw
}

# The victim receives nothing, like a dead host. No reservation is left when its write arrives.
# Over RDMA the server would close the silent path first.
test_abort_stops_a_write_on_the_wire() {
	local writer

	select_paths tcp tcp
	delay_link 0 0ms
	map_shared_hosts a
	map_export vol sessname=b "host_id=$HOST_B" "path=$PATH1" access_mode=shared
	register_victim_and_survivor
	delay_link 0 "${DELAY_SECONDS}s"
	drop_input dead iif eth0
	start_clock
	assert_errno EBADE trs-io /dev/trs0 write 0 4K A &
	writer=$!
	wait_until 2 counter_satisfies "$CLIENT/a/paths/$PATH0" inflight '> 0'
	trs-pr /dev/trs1 abort 0xb 0xa $REGISTRANTS_ONLY release 0xb $REGISTRANTS_ONLY
	read_clock
	assert_true "$ELAPSED < $DELAY_SECONDS * 1000" "the release preceded the write's arrival"
	wait_for_delayed_packets 0 "$((DELAY_SECONDS + 2))"
	assert_stable 1 assert_backing_data vol 0 4K 0
	trs-pr /dev/trs1 reserve 0xb $REGISTRANTS_ONLY
	remove_link_delay 0
	accept_input dead
	wait_for_job 30 "$writer"
}

test_abort_stops_throttled_writes() {
	local offset writers=() writer failure_count=0

	map_shared_hosts a b
	register_victim_and_survivor
	run_on_server write_attribute "$EXPORTS/vol/max_iops" 1
	for offset in {0..28..4}; do
		trs-io /dev/trs0 write "${offset}K" 4K A 2>"$SCRATCH/error.$offset" &
		writers+=("$!")
	done
	wait_until 5 has_waiting_io "${writers[-1]}"
	trs-pr /dev/trs1 abort 0xb 0xa $REGISTRANTS_ONLY
	run_on_server "assert_disk_log vol; write_attribute $EXPORTS/vol/max_iops 0"
	for writer in "${writers[@]}"; do
		wait_for_job 10 "$writer" || ((++failure_count))
	done
	assert_true "$failure_count > 0" "writes were waiting at the abort"
	assert_attribute "$SCRATCH/error.28" "*${STRERROR[EBADE]}"
	run_on_server assert_attribute /sys/block/test-vol/test/log '!(*write*)'
}

# A second registration with old key 0 would conflict.
test_a_lost_response_gives_no_false_conflict() {
	local command

	export_uncached_disk
	map_as_host a access_mode=shared
	run_on_server 'fsfreeze --freeze /var/lib/trs; add_cleanup fsfreeze --unfreeze /var/lib/trs'
	trs-pr /dev/trs0 register 0 0xa &
	command=$!
	assert_stable 1 is_running "$command"
	assert_reservation 'none 0'
	write_attribute "$CLIENT/a/add_path" "$PATH1"
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	run_on_server 'fsfreeze --unfreeze /var/lib/trs'
	wait_for_job 5 "$command"
	assert_reservation 'none 1' "$HOST_A 0xa -"
}

# The first copy of the registration arrives after the host has unregistered.
test_a_late_command_is_not_applied() {
	local command

	delay_link 0 0ms
	map_shared_hosts a
	delay_link 0 "${DELAY_SECONDS}s"
	start_clock
	trs-pr /dev/trs0 register 0 0xa register 0xa 0 &
	command=$!
	wait_until 2 counter_satisfies "$CLIENT/a/paths/$PATH0" inflight '> 0'
	write_attribute "$CLIENT/a/add_path" "$PATH1"
	wait_for_job 5 "$command"
	read_clock
	assert_true "$ELAPSED < $DELAY_SECONDS * 1000" "both commands preceded the late copy"
	wait_for_delayed_packets 0 "$((DELAY_SECONDS + 2))"
	assert_reservation 'none 2'
}

# The server has applied the survivor's command, and crashes before a response arrives.
test_it_survives_a_server_crash() {
	local command

	export_uncached_disk
	map_as_host a access_mode=shared
	map_as_host b access_mode=shared
	register_victim_and_survivor
	drop_input cut iif eth0
	trs-pr /dev/trs1 abort 0xb 0xa $EXCLUSIVE_ACCESS &
	command=$!
	run_on_server wait_until 5 attribute_matches "$EXPORTS/vol/registrants" "$HOST_B 0xb holder"
	lab_server_crash
	export_uncached_disk
	assert_reservation 'exclusive-access 3' "$HOST_B 0xb holder"
	is_running "$command"
	accept_input cut
	wait_for_job 30 "$command"
	assert_disk_access trs0 none
	assert_disk_access trs1 rw
}

test_a_command_without_a_path_waits_like_a_write() {
	local command path=$CLIENT/a/paths/$PATH0

	map_shared_hosts a
	write_attribute "$path/disconnect" 1
	trs-pr /dev/trs0 register 0 1 &
	command=$!
	assert_stable 1 is_running "$command"
	kill "$command"
	wait_until 5 has_exited "$command"
	write_attribute "$CLIENT/a/no_path_timeout" 1
	assert_duration 5 "the failure" assert_errno ENOLINK trs-pr /dev/trs0 register 0 2
	write_attribute "$CLIENT/a/no_path_timeout" -1
	write_attribute "$path/reconnect" 1
	trs-pr /dev/trs0 register 0 0xa
	assert_reservation 'none 1' "$HOST_A 0xa -"
}

test_a_forced_unmap_ends_commands() {
	local holder

	map_shared_hosts a b
	trs-pr /dev/trs1 pause clear 0xb 2>"$SCRATCH/holder" &
	holder=$!
	wait_until 5 is_stopped "$holder"
	start_abort_behind_held_write
	assert_duration 10 "the unmap" unmap_disk trs1 force
	! wait_for_job 5 "$ABORT" || fail "the abort succeeded before the write ended"
	kill -CONT "$holder"
	! wait_for_job 5 "$holder" || fail "a command succeeded on an unmapped disk"
	assert_attribute "$SCRATCH/holder" "*${STRERROR[ENODEV]}"
}

# On an export that is not shared, the survivor joins as the second writer of a migration.
test_a_fenced_dead_host_loses_its_writer_slot() {
	export_test_disk vol
	map_as_host a
	map_as_host b access_mode=migration
	register_victim_and_survivor
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	assert_host_map_fails EBUSY writer c access_mode=migration
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	trs-pr /dev/trs1 abort 0xb 0xa $REGISTRANTS_ONLY

	echo "a fenced host that responds keeps its slot"
	assert_disk_access trs0 r
	assert_host_map_fails EBUSY writer c access_mode=migration
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	map_as_host c access_mode=migration
	trs-pr /dev/trs2 register 0 0xc
	assert_disk_access trs2 rw
	assert_disk_access trs1 rw
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	assert_disk_failed trs0 writer_revoked
}

run_tests
