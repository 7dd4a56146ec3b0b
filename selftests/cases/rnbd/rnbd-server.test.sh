#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A trs client of mainline's RNBD server.
# stages: 6.12 peers

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

STRERROR+=([ENOSPC]='No space left on device')
DELAY_SECONDS=$((3 * TIMEOUT_SCALE))

verify_sizes_and_operations() {
	map_export vol
	assert_attribute "$SESSION/dialect" rtrs
	assert_attribute /sys/block/trs0/size $((64 * 2048))
	assert_attribute /sys/block/trs0/queue/write_cache 'write back'
	assert_no_path_failure "$P0" "$P1"
	trs-io /dev/trs0 write 0 512 A write 512 3584 A write 4K 60K A write 64K 960K A \
		write 1M 1M A check 0 512 A check 512 3584 A check 4K 60K A check 64K 1M A \
		shift 512 write 2M 1M B check 2M 1M B scatter write 3M 32K C check 3M 32K C
	run_on_server "trs-io /dev/test-vol check 0 2M A check 2M 1M B check 3M 32K C
		assert_disk_log vol"
	trs-io /dev/trs0 priority 2 7 fua 0 4K D flush discard 64K 64K erase 192K 64K zero 320K 64K
	run_on_server "assert_disk_log vol 'write 0 4096 fua 2/7' 'flush *' \
		'discard 65536 65536 *' 'erase 196608 65536 *'"
	trs-io /dev/trs0 check 0 4K D check 64K 64K 0 check 192K 64K 0 check 320K 64K 0 \
		check 384K 64K A
	run_on_server control_disk vol fail 28
	assert_errno ENOSPC trs-io /dev/trs0 write 0 4K D
	run_on_server control_disk vol fail 0
	use_round_robin
	start_load trs0 40 512 16K
	wait_for_path_writes "$P0" "$P1"
	stop_load
}

test_new_key_mode() {
	start_rnbd_server always_invalidate=Y
	verify_sizes_and_operations
}

test_shared_mode_and_a_change_of_mode_are_refused() {
	start_rnbd_server
	assert_write_fails EOPNOTSUPP RNBD "$MAP" sessname=s device_path=vol "path=$PATH0" \
		access_mode=shared
	map_export vol
	assert_write_fails EOPNOTSUPP RNBD "$DISK/access_mode" ro
	verify_io
}

test_plain_mode() {
	start_rnbd_server always_invalidate=N
	verify_sizes_and_operations
}

test_loss_and_return_of_a_path() {
	cut_rnbd_link_under_load
	# The client first: after a lost accept, the server rejects the addresses until it resends
	# that.
	accept_input cut0
	run_on_server accept_input cut0
	# The server may have dropped the path already, or may notice only after 30 s.
	on_server "echo 1 >/sys/class/rtrs-server/s/paths/$PATH0/disconnect" 2>/dev/null || true
	wait_for_connected "$P0"
	wait_for_path_writes "$P0" "$P1"
	write_attribute "$P1/reconnect" 1
	wait_for_path_writes "$P1"
	stop_load
}

# The first copy of A is on a delayed link, which the client closes before it connects the other.
test_late_write() {
	local writer

	start_rnbd_server
	map_export vol
	write_attribute "$P1/disconnect" 1
	delay_link 0 "${DELAY_SECONDS}s"
	start_clock
	trs-io /dev/trs0 write 0 4K A write 0 4K B &
	writer=$!
	wait_until 2 counter_satisfies "$P0" inflight '> 0'
	write_attribute "$P0/disconnect" 1
	write_attribute "$P1/reconnect" 1
	read_clock
	assert_true "$ELAPSED < $DELAY_SECONDS * 1000" \
		"the other path was up before the write could arrive"
	wait_for_job 15 "$writer"
	wait_until 15 has_server_closed_path "$PATH0"
	assert_backing_data vol 0 4K B
	assert_counter "$P1" fences '> 0'
}

# The server writes to the chunk of the held read when that completes, even if it was reused.
test_an_unfenced_link_keeps_its_chunks() {
	start_rnbd_server
	map_export vol "path=$PATH0"
	trs-io /dev/trs0 write 0 4K A
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 check 0 4K A &
	run_on_server wait_for_held_bio vol
	write_attribute "$SESSION/add_path" "$PATH1"
	write_attribute "$P0/disconnect" 1
	wait_for_job 5 "$!"
	echo 1 >/sys/kernel/tracing/events/trs/trs_request/enable
	add_cleanup "echo 0 >/sys/kernel/tracing/events/trs/enable; : >/sys/kernel/tracing/trace"
	trs-io /dev/trs0 write 4K 4K B
	assert_attribute /sys/kernel/tracing/trace '*tag=1 code=2*'
	run_on_server control_disk vol release 1
	wait_until 10 is_first_chunk_reused
}

is_first_chunk_reused() {
	trs-io /dev/trs0 write 4K 4K B
	attribute_matches /sys/kernel/tracing/trace '*tag=0 code=2*'
}

# The server reassigns device IDs in a new session, so "two" gets the ID that "vol" had.
test_reopen_after_an_outage() {
	start_rnbd_server
	map_export vol "path=$PATH0"
	map_export two "path=$PATH0"
	write_attribute "$P0/disconnect" 1
	wait_until 5 has_server_closed_path "$PATH0"
	run_on_server "rm $SCRATCH/rnbd/vol"
	trs-io /dev/trs0 write 0 4K A &
	write_attribute "$P0/reconnect" 1
	trs-io /dev/trs1 write 4K 4K B
	wait_until 5 attribute_matches "$DISK/reason" '*cannot open vol*'
	is_running "$!"
	run_on_server "ln -s /dev/test-vol $SCRATCH/rnbd/vol"
	wait_for_job 5 "$!"
	run_on_server 'trs-io /dev/test-vol check 0 4K A check 4K 4K 0
		trs-io /dev/test-two check 0 4K 0 check 4K 4K B'

	trs-io /dev/trs0 flush
	run_on_server control_disk two resize 32
	write_attribute "$P0/reconnect" 1
	assert_disk_failed trs1 capacity_reduced
	trs-io /dev/trs0 check 0 4K A
}

# The client cannot tell a server that has dropped the session from one that has crashed.
test_a_lost_session_fails_only_disks_with_unflushed_writes() {
	start_rnbd_server
	map_export vol "path=$PATH0"
	map_export two "path=$PATH0"
	trs-io /dev/trs1 write 0 4K B
	run_on_server "assert_duration 5 flush \
		wait_until 6 attribute_matches /sys/block/test-two/test/log '*flush*'"
	trs-io /dev/trs0 write 0 4K A
	write_attribute "$P0/disconnect" 1
	wait_until 5 has_server_closed_path "$PATH0"
	write_attribute "$P0/reconnect" 1
	assert_disk_failed trs0 cache_lost
	trs-io /dev/trs1 check 0 4K B write 0 4K C
	unmap_disk trs1
	run_on_server assert_disk_log two 'flush *'
	write_attribute "$DISK/remap_device" 1
	trs-io /dev/trs0 check 0 4K A
}

test_force_close_revokes_the_client() {
	start_rnbd_server
	map_export vol "path=$PATH0"
	map_export two "path=$PATH0"
	run_on_server 'echo 1 >/sys/class/rnbd-server/ctl/devices/test-vol/sessions/s/force_close'
	assert_errno EIO trs-io /dev/trs0 write 0 4K A
	assert_disk_failed trs0 writer_revoked
	assert_backing_data vol 0 4K 0
	verify_io trs1
	write_attribute "$DISK/remap_device" 1
	verify_io
}

test_a_disk_that_gains_a_cache_is_a_different_disk() {
	start_rnbd_server
	run_on_server "make_disk uncached 64 512 0; ln -sf /dev/test-uncached $SCRATCH/rnbd/vol"
	map_export vol "path=$PATH0"
	write_attribute "$P0/disconnect" 1
	wait_until 5 has_server_closed_path "$PATH0"
	run_on_server "ln -sf /dev/test-vol $SCRATCH/rnbd/vol"
	write_attribute "$P0/reconnect" 1
	assert_disk_failed trs0 identity_changed
}

test_the_server_changes_to_trs() {
	start_rnbd_server
	map_export vol "path=$PATH0"
	run_on_server 'modprobe -r rnbd-server; add_export vol rnbd=1
		add_cleanup remove_export vol'
	wait_for_connected "$P0"
	verify_io
	write_attribute "$SESSION/add_path" "$PATH1"
	write_attribute "$P0/disconnect" 1
	verify_io trs0 V
}

test_trsctl_maps_a_path() {
	start_rnbd_server
	run_on_server "mkdir $SCRATCH/rnbd/vg; ln -s /dev/test-vol $SCRATCH/rnbd/vg/vol"
	add_cleanup rm -r /etc/trs
	[[ $(trsctl map "${SERVER_IP4[0]}" /vg/vol --save) == /dev/trs0 ]]
	[[ $(trsctl status) == *rtrs* ]]
	trs-io /dev/trs0 write 0 4K A
	trsctl unmap /vg/vol
	trsctl apply maps
	trs-io /dev/trs0 check 0 4K A
}

test_rejected_maps() {
	start_rnbd_server
	add_key k 0123456789abcdef
	! try_write "$MAP" "sessname=k path=$PATH0 device_path=vol key=k" 2>/dev/null ||
		fail "a session with a key fell back to RTRS"
	assert_attribute "$CLIENT/ctl/last_error" '*only RTRS*'
	map_export vol "path=$PATH0"
	assert_write_fails ENOENT 'cannot open none' "$MAP" sessname=s device_path=none
	assert_write_fails EMEDIUMTYPE 'cannot verify' "$MAP" \
		"sessname=s device_path=two uuid=$HOST_A"
	map_export two sessname=t "path=$PATH1"
	assert_write_fails EBUSY 'has a writer' "$MAP" sessname=t device_path=vol
	unmap_disk trs1
	map_export two "path=$PATH0"
	verify_io trs1
}

test_reservations_are_refused() {
	start_rnbd_server
	map_export vol
	assert_errno EOPNOTSUPP trs-pr /dev/trs0 register 0 0xa
	kernel_log_matches '*trs0: *the server lacks persistent reservations*'
	verify_io
	assert_no_path_failure "$P0" "$P1"
}

run_tests
