#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Changes of a mapped disk's access mode, and of the modes that an export admits.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# set_mode DISK MODE [EXPECTED-MODE]
set_mode() {
	write_attribute "/sys/block/$1/trs/access_mode" "$2"
	assert_attribute "/sys/block/$1/trs/access_mode" "${3-$2}"
	assert_attribute "/sys/block/$1/ro" "$([[ $2 == ro ]] && echo 1 || echo 0)"
}

# start_reader DISK: keeps it open, and reads until stop_reader.
start_reader() {
	rm -f "$SCRATCH/stop"
	exec {READER_FD}<"/dev/$1"
	until [[ -e $SCRATCH/stop ]]; do
		dd "if=/dev/$1" of=/dev/null iflag=direct bs=4K count=50 status=none
	done &
	READER=$!
}

stop_reader() {
	is_running "$READER" || fail "a read has failed"
	: >"$SCRATCH/stop"
	wait_for_job 10 "$READER"
	exec {READER_FD}<&-
}

verify_changes_under_load() {
	local mode

	export_test_disk vol shared=1
	map_export vol access_mode=ro
	start_reader trs0
	for mode in rw ro shared ro; do set_mode trs0 $mode; done
	run_on_server assert_attribute "$EXPORTS/vol/clients" '+([^ ]) +([^ ]) s ro connected'
	set_mode trs0 migration rw
	stop_reader
	start_load trs0 4 4K 16K
	for mode in shared rw shared; do
		set_mode trs0 $mode
		wait_for_load_progress
	done
	run_on_server assert_attribute "$EXPORTS/vol/clients" '* s shared connected'
	assert_write_fails EBUSY 'close it first' "$DISK/access_mode" ro
	assert_write_fails EINVAL 'not ro, rw' "$DISK/access_mode" exclusive
	stop_load
	assert_no_path_failure "$P0" "$P1"
}

test_changes_cause_no_io_error() { verify_changes_under_load; }
test_changes_over_tcp() { select_paths tcp tcp; verify_changes_under_load; }

test_a_migration_needs_no_unmap() {
	export_test_disk vol shared=1
	map_as_host a
	map_as_host b access_mode=ro
	assert_write_fails EBUSY "$HOST_A" /sys/block/trs1/trs/access_mode rw
	assert_attribute /sys/block/trs1/ro 1
	exec {HOLDER_FD}</dev/trs1
	trs-io /dev/trs1 buffered check 0 4K 0
	trs-io /dev/trs0 write 0 4K A
	set_mode trs1 migration
	trs-io /dev/trs1 buffered check 0 4K A
	exec {HOLDER_FD}<&-
	assert_write_fails EBUSY 'two writers' "$DISK/access_mode" shared
	assert_write_fails EBUSY 'other writer' /sys/block/trs1/trs/access_mode rw
	set_mode trs0 ro
	wait_until 5 attribute_matches /sys/block/trs1/trs/access_mode rw
	verify_io trs1 B
	trs-io /dev/trs0 check 8M 132K B

	echo "only the last shared writer becomes exclusive"
	set_mode trs1 shared
	set_mode trs0 shared
	assert_write_fails EBUSY "$HOST_B" "$DISK/access_mode" rw
	run_on_server write_attribute "$EXPORTS/vol/revoke" "$HOST_B"
	set_mode trs0 rw
	wait_for_disk_error 5 trs1 writer_revoked
	assert_write_fails EIO remap /sys/block/trs1/trs/access_mode ro

	echo "a change does not override a revoke"
	unmap_disk trs1
	set_mode trs0 ro
	map_as_host b access_mode=ro
	assert_write_fails EPERM readmit /sys/block/trs1/trs/access_mode rw
	trs-io /dev/trs1 check 8M 132K B
}

test_a_mounted_disk_stays_writable() {
	export_and_map
	mkfs.ext4 -q -E nodiscard -O ^has_journal /dev/trs0 4M
	mkdir -p "$SCRATCH/mount"
	mount -o ro /dev/trs0 "$SCRATCH/mount"
	add_cleanup umount "$SCRATCH/mount"
	mount -o remount,rw "$SCRATCH/mount"
	assert_write_fails EBUSY mounted "$DISK/access_mode" ro
	echo data >"$SCRATCH/mount/file"
	umount "$SCRATCH/mount"
	set_mode trs0 ro
}

# The server releases the grant after its flush, and restarts before the client learns that.
test_a_lost_response_is_no_revoke() {
	local change

	export_and_map "path=$PATH0"
	trs-io /dev/trs0 write 0 4K A
	run_on_server control_disk vol hold 1
	try_write "$DISK/access_mode" ro &
	change=$!
	run_on_server "wait_for_held_bio vol; assert_attribute $EXPORTS/vol/clients '* rw *'"
	write_attribute "$P0/disconnect" 1
	run_on_server "control_disk vol release 1
		wait_until 5 attribute_matches $EXPORTS/vol/clients '!(* rw *)'
		rmmod trs_server; add_export vol"
	write_attribute "$P0/reconnect" 1
	wait_until 10 has_exited "$change"
	assert_attribute "$DISK/error_code" ''
	wait "$change"
	trs-io /dev/trs0 check 0 4K A
	write_attribute "$P0/disconnect" 1
	assert_write_fails EHOSTUNREACH unchanged "$DISK/access_mode" rw
}

test_an_export_changes_unless_it_has_a_writer() {
	export_test_disk vol access_mode=ro
	map_as_host a access_mode=ro
	map_as_host b access_mode=ro
	start_reader trs1
	assert_write_fails EROFS read-only "$DISK/access_mode" rw
	run_on_server "blockdev --setro /dev/test-vol
		assert_write_fails EROFS read-only $EXPORTS/vol/access_mode rw
		blockdev --setrw /dev/test-vol
		assert_write_fails EINVAL 'not ro or rw' $EXPORTS/vol/access_mode shared
		write_attribute $EXPORTS/vol/access_mode rw; write_attribute $EXPORTS/vol/shared 1"
	set_mode trs0 shared
	verify_io
	run_on_server "assert_write_fails EBUSY $HOST_A $EXPORTS/vol/access_mode ro
		assert_write_fails EBUSY $HOST_A $EXPORTS/vol/shared 0"
	set_mode trs0 rw
	run_on_server write_attribute "$EXPORTS/vol/shared" 0
	assert_write_fails EOPNOTSUPP shared=1 "$DISK/access_mode" shared
	set_mode trs0 ro
	run_on_server write_attribute "$EXPORTS/vol/access_mode" ro
	assert_write_fails EROFS read-only "$DISK/access_mode" rw
	stop_reader
}

run_tests
