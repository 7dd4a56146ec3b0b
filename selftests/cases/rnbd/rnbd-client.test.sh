#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Mainline's RNBD client of a trs server, and the handshake of 2019.
# stages: 6.12 peers

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

RNBD_MAP=/sys/class/rnbd-client/ctl/map_device
R0=/sys/class/rtrs-client/s/paths/$PATH0
R1=/sys/class/rtrs-client/s/paths/$PATH1
DELAY_SECONDS=$((6 * TIMEOUT_SCALE))

# export_to_rnbd NAME [OPTION...]
export_to_rnbd() {
	[[ $LAB_RDMA == rxe ]] || skip_case "RTRS needs immediate data"
	run_on_server add_export "$@" rnbd=1 &
	load_module rnbd_client
	add_cleanup modprobe -r rnbd-client
	wait "$!"
}

# map_with_rnbd EXPORT SESSION OPTION...
map_with_rnbd() { try_write "$RNBD_MAP" "device_path=$1 sessname=$2 ${*:3}"; }
unmap_with_rnbd() { try_write "/sys/block/$1/rnbd/unmap_device" normal; }

map_over_both_links() {
	export_to_rnbd vol
	map_with_rnbd vol s "path=$PATH0 path=$PATH1"
	try_write /sys/class/rtrs-client/s/mpath_policy round-robin
}

test_every_size_and_operation() {
	map_over_both_links
	run_on_server assert_attribute "$SERVER/s/dialect" rtrs
	assert_attribute /sys/block/rnbd0/size $((64 * 2048))
	trs-io /dev/rnbd0 write 0 512 A write 512 3584 A write 4K 60K A write 64K 960K A \
		write 1M 1M A check 0 512 A check 512 3584 A check 4K 60K A check 64K 1M A \
		shift 512 write 2M 1M B check 2M 1M B
	run_on_server "trs-io /dev/test-vol check 0 2M A check 2M 1M B; assert_disk_log vol"
	trs-io /dev/rnbd0 priority 2 7 fua 0 4K D flush discard 64K 64K zero 320K 64K
	run_on_server "assert_disk_log vol 'write 0 4096 fua 2/7' 'flush *' 'discard 65536 65536 *'"
	trs-io /dev/rnbd0 check 0 4K D check 64K 64K 0 check 320K 64K 0 check 384K 64K A
	assert_errno EOPNOTSUPP trs-io /dev/rnbd0 erase 192K 64K

	run_on_server 'control_disk vol resize 96'
	try_write "$R0/disconnect" 1
	try_write "$R1/reconnect" 1
	wait_until 5 attribute_matches /sys/block/rnbd0/size $((96 * 2048))
}

test_it_obeys_a_reservation() {
	export_to_rnbd vol
	map_with_rnbd vol s "path=$PATH0"
	map_as_host a access_mode=migration
	trs-pr /dev/trs0 register 0 0xa reserve 0xa 1
	assert_errno EBADE trs-io /dev/rnbd0 write 0 4K X
	trs-io /dev/rnbd0 check 0 4K 0
	trs-pr /dev/trs0 preempt 0xa 0xa 2
	assert_errno EBADE trs-io /dev/rnbd0 check 0 4K 0
	trs-pr /dev/trs0 clear 0xa
	trs-io /dev/rnbd0 write 0 4K A check 0 4K A
}

test_loss_and_return_of_a_path() {
	map_over_both_links
	LOAD_DISK=rnbd0 LOAD_EXPORT=vol
	trs-io /dev/rnbd0 load 8 512 64K >"$SCRATCH/load" &
	LOAD=$!
	wait_for_load_progress
	cut_link 0
	run_on_server assert_duration 4 "the server closed the silent path" \
		wait_until 10 file_is_absent "$SERVER/s/paths/$PATH0"
	restore_link 0
	# The client may notice by itself only after 30 s.
	try_write "$R0/disconnect" 1
	try_write "$R0/reconnect" 1
	try_write "$R1/disconnect" 1
	stop_load
}

# A is on a slow link. The client resends it, and writes B, before the server closes that link.
test_late_write_on_a_silent_path() {
	local writer

	delay_link 0 0ms
	map_over_both_links
	try_write "$R1/disconnect" 1
	delay_link 0 "${DELAY_SECONDS}s"
	start_clock
	trs-io /dev/rnbd0 write 0 4K A write 0 4K B &
	writer=$!
	wait_until 2 has_waiting_io "$writer"
	try_write "$R1/reconnect" 1
	# It returns only when the delayed packets have left.
	try_write "$R0/disconnect" 1 &
	wait_for_job 5 "$writer"
	read_clock
	assert_true "$ELAPSED < $DELAY_SECONDS * 1000" \
		"the newer data was written before the old could arrive"
	wait_for_delayed_packets 0 "$((DELAY_SECONDS + 2))"
	assert_backing_data vol 0 4K B
}

# The retry makes the server close the first path. Without the protection the writer exits instead.
has_retry_arrived() { has_exited "$1" || on_server test ! -e "$SERVER/s/paths/$PATH0"; }

test_a_retry_waits_for_its_original() {
	local writer

	delay_link 0 0ms
	export_to_rnbd vol
	map_with_rnbd vol s "path=$PATH0"
	run_on_server control_disk vol hold 1
	trs-io /dev/rnbd0 write 0 4K A write 0 4K B &
	writer=$!
	run_on_server wait_for_held_bio vol
	try_write /sys/class/rtrs-client/s/add_path "$PATH1"
	delay_link 0 "${DELAY_SECONDS}s"
	try_write "$R0/disconnect" 1
	wait_until 10 has_retry_arrived "$writer"
	run_on_server control_disk vol release 1
	wait_for_job 5 "$writer"
	assert_backing_data vol 0 4K B
}

test_access_rules() {
	export_to_rnbd vol "allow=ip:${CLIENT_IP4[0]}"
	run_on_server 'add_export native
		add_export fixed rnbd=1 access_mode=ro allow=ip:192.0.2.0/24'
	assert_errno EACCES map_with_rnbd vol s "path=$PATH1"
	map_with_rnbd vol s "path=$PATH0"
	assert_errno EACCES map_with_rnbd native s "path=$PATH0"
	assert_errno ENOENT map_with_rnbd none s "path=$PATH0"
	assert_errno EROFS map_with_rnbd fixed s "path=$PATH0"
	assert_errno EBUSY map_with_rnbd vol t "path=$PATH0"
	load_module trs_client
	assert_write_fails EBUSY 'session s' "$MAP" "sessname=n path=$PATH0 device_path=vol"
	unmap_with_rnbd rnbd0
	map_export vol "path=$PATH0"
	verify_io
}

test_a_revoked_writer_cannot_reopen() {
	export_to_rnbd vol
	map_with_rnbd vol s "path=$PATH0"
	try_write "$R0/reconnect" 1
	wait_until 5 attribute_matches /sys/block/rnbd0/rnbd/state open
	trs-io /dev/rnbd0 write 0 4K A
	run_on_server write_attribute "$EXPORTS/vol/revoke" all
	assert_errno EIO trs-io /dev/rnbd0 write 0 4K X
	run_on_server 'rmmod trs_server; add_export vol rnbd=1'
	# The revoked session may have I/O queued, so a readmit of its host does not apply to it.
	run_on_server write_attribute "$EXPORTS/vol/readmit" all
	try_write "$R0/reconnect" 1
	run_on_server "wait_until 5 kernel_log_matches '*was revoked*'"
	assert_errno EIO trs-io /dev/rnbd0 write 0 4K X
	assert_backing_data vol 0 4K A
	unmap_with_rnbd rnbd0
	map_with_rnbd vol s "path=$PATH0"
	run_on_server write_attribute "$EXPORTS/vol/revoke" all
	unmap_with_rnbd rnbd0
	assert_errno EPERM map_with_rnbd vol s "path=$PATH0"
	run_on_server write_attribute "$EXPORTS/vol/readmit" all
	map_with_rnbd vol s "path=$PATH0"
	trs-io /dev/rnbd0 write 0 4K B
}

test_a_writer_does_not_resume_after_a_loss() {
	export_to_rnbd vol
	map_with_rnbd vol s "path=$PATH0"
	trs-io /dev/rnbd0 write 0 4K A
	run_on_server simulate_crash vol rnbd=1
	try_write "$R0/reconnect" 1
	run_on_server "wait_until 5 kernel_log_matches '*may have lost this client*'"
	assert_errno EIO trs-io /dev/rnbd0 check 0 4K A
	unmap_with_rnbd rnbd0
	map_with_rnbd vol s "path=$PATH0"
	try_write "$R0/reconnect" 1
	wait_until 5 attribute_matches /sys/block/rnbd0/rnbd/state open
	trs-io /dev/rnbd0 write 0 4K B
}

# The server cannot distinguish an unmap that it did not receive from a reboot.
test_a_rebooted_client_can_map_again() {
	export_to_rnbd vol
	map_with_rnbd vol s "path=$PATH0"
	try_write "$R0/disconnect" 1
	unmap_with_rnbd rnbd0
	run_on_server assert_attribute "$EXPORTS/vol/clients" '* s rw away'
	map_with_rnbd vol s "path=$PATH0"
	trs-io /dev/rnbd0 write 0 4K A
}

test_the_handshake_of_2019_and_bad_requests() {
	[[ $LAB_RDMA == rxe ]] || skip_case "RTRS needs immediate data"
	run_on_server 'add_export vol rnbd=1; add_export two rnbd=1; control_disk vol hold 1'
	run_on_server wait_for_held_bio vol |
		trs-mock check-ibtrs "${SERVER_IP4[0]}" vol two >"$SCRATCH/mock" &
	wait_until 10 attribute_matches "$SCRATCH/mock" overwritten
	run_on_server control_disk vol release 1
	wait_for_job 20 "$!"
}

run_tests
