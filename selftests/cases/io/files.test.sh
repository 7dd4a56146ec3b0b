#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Image files as exports.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/files.sh
. "${0%/*}/../../lib/files.sh"
# shellcheck source=selftests/lib/late-writes.sh
. "${0%/*}/../../lib/late-writes.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"

# assert_export_fails ERRNO CAUSE PATH [OPTION...]
assert_export_fails() {
	run_on_server assert_write_fails "$1" "$2" "$SERVER/ctl/add_export" name=second tcp=1 \
		"device=$3" "${@:4}"
}

test_io_on_ext4() {
	make_file_system ext4
	export_and_map_image 32M
	verify_image_io 512
	run_on_server "assert_attribute $EXPORTS/vol/backend file; remove_export vol
		umount $IMAGES; e2fsck -fn /dev/test-vol >/dev/null 2>&1"
}

test_io_on_xfs_with_4096_byte_sectors() {
	make_file_system xfs 320 4096
	export_and_map_image 32M
	verify_image_io 4096
}

test_io_on_a_cloned_xfs_file_over_tcp() {
	select_paths tcp tcp
	make_file_system xfs 320
	export_and_map_image 32M
	verify_image_io 512
	trs-io /dev/trs0 write 0 1M A flush
	on_server cp --reflink=always "$IMAGE" "$IMAGES/clone"
	trs-io /dev/trs0 write 512 512 B write 64K 128K B check 0 512 A check 512 512 B \
		check 64K 128K B
	on_server trs-io "$IMAGES/clone" check 0 1M A
}

test_tmpfs() {
	mount_images -t tmpfs -o size=16M,huge=never tmpfs
	if [[ $LAB_KERNEL == 6.1 ]]; then
		run_on_server "load_module trs_server; truncate -s 1M $IMAGE"
		assert_export_fails EOPNOTSUPP 'tmpfs, which has no direct I/O' "$IMAGE"
		return
	fi
	export_and_map_image 32M
	verify_full_file_system
	trs-io /dev/trs0 discard 0 32M
	verify_image_io 512
}

test_unusable_files_are_refused() {
	make_file_system ext4
	run_on_server "load_module trs_server; cd $IMAGES
		truncate -s 511 small; truncate -s 1M immutable; chattr +i immutable
		mount --mkdir -t ramfs ramfs ramfs; add_cleanup umount $IMAGES/ramfs
		truncate -s 1M ramfs/image"
	assert_export_fails EINVAL 'has 511 bytes; the minimum is 512' "$IMAGES/small"
	assert_export_fails EOPNOTSUPP 'is on ramfs' "$IMAGES/ramfs/image"
	assert_export_fails ENOTBLK "$IMAGES" "$IMAGES"
	assert_export_fails EROFS 'requires access_mode=ro' "$IMAGES/immutable"
	export_test_disk vol "device=$IMAGES/immutable" access_mode=ro
	map_export vol access_mode=ro
	cmp -n 4096 /dev/trs0 /dev/zero
}

# The test disk's log starts at each read of it.
test_a_flush_reaches_the_device() {
	make_file_system ext4
	export_and_map_image 32M
	trs-io /dev/trs0 write 0 64K A flush
	run_on_server assert_disk_log vol
	trs-io /dev/trs0 write 0 12K A
	run_on_server "assert_disk_log vol 'write +([0-9]) 12288 - *'"
	trs-io /dev/trs0 flush
	run_on_server "assert_disk_log vol 'flush *'"
}

test_fua_reaches_the_device() {
	make_file_system ext4
	export_and_map_image 32M
	trs-io /dev/trs0 write 0 64K A flush
	run_on_server assert_disk_log vol
	trs-io /dev/trs0 fua 0 20K B
	run_on_server "assert_disk_log vol '@(write +([0-9]) 20480 fua|flush) *'
		[[ \$(fincore -nbo RES $IMAGE) -eq 0 ]]"
}

test_a_failed_fsync_is_a_loss() {
	make_file_system ext4
	export_and_map_image 32M
	trs-io /dev/trs0 write 0 64K A flush
	on_server sync
	trs-io /dev/trs0 write 0 64K B
	run_on_server control_disk vol fail 5
	assert_errno EIO trs-io /dev/trs0 flush
	run_on_server control_disk vol fail 0
	assert_disk_failed trs0 cache_lost
}

test_a_full_file_system_returns_enospc_and_recovers() {
	make_file_system ext4 16
	export_and_map_image 32M
	verify_full_file_system
}

test_a_write_in_the_file_system_is_fenced() {
	make_file_system ext4
	export_and_map_image 32M "path=$PATH0"
	trs-io /dev/trs0 write 0 4K Z flush
	on_server sync
	assert_held_write_is_fenced
	on_server trs-io "$IMAGE" check 0 4K B
}

test_the_disk_follows_the_size_of_the_file() {
	make_file_system ext4
	export_and_map_image 32M
	on_server truncate -s $(((48 << 20) + 100)) "$IMAGE"
	wait_until 3 attribute_matches /sys/block/trs0/size $((48 * 2048))
	trs-io /dev/trs0 write 47M 1M A check 47M 1M A

	# The writer is ready, so that its write precedes the server's next rescan.
	trs-io /dev/trs0 pause write 40M 4K X 2>/dev/null &
	wait_until 5 is_stopped "$!"
	on_server truncate -s 16M "$IMAGE"
	kill -CONT "$!"
	! wait_for_job 5 "$!" || fail "a write beyond the end of the file succeeded"
	assert_disk_failed trs0 capacity_reduced
	assert_output 0 $((16 << 20)) on_server stat -c %s "$IMAGE"
	write_attribute "$DISK/remap_device" 1
	assert_attribute /sys/block/trs0/size $((16 * 2048))
}

test_a_replaced_file_fails_its_disk() {
	make_file_system ext4
	export_and_map_image 32M
	on_server "mv $IMAGE $IMAGES/renamed; truncate -s 32M $IMAGE"
	trs-io /dev/trs0 write 0 4K A
	on_server trs-io "$IMAGES/renamed" check 0 4K A

	trs-io /dev/trs0 pause write 0 4K X 2>/dev/null &
	wait_until 5 is_stopped "$!"
	on_server mv "$IMAGE" "$IMAGES/renamed"
	kill -CONT "$!"
	! wait_for_job 5 "$!" || fail "a write to a deleted file succeeded"
	assert_disk_failed trs0 device_removed
	assert_output 3 "*export vol: its file $IMAGE was removed*" on_server trsctl status
	run_on_server remove_export vol
}

test_a_file_cannot_be_exported_twice() {
	make_file_system ext4
	run_on_server "load_module loop; truncate -s 32M $IMAGE; ln $IMAGE $IMAGES/link
		add_export vol device=$IMAGE access_mode=ro
		add_cleanup losetup --detach /dev/loop{0,1,2}
		losetup --sizelimit 8M /dev/loop0 $IMAGES/link
		losetup --offset 8M /dev/loop1 $IMAGE
		losetup --offset 4M --sizelimit 1M /dev/loop2 $IMAGE"
	assert_export_fails EBUSY 'export vol has the same file' "$IMAGES/link" access_mode=ro
	assert_export_fails EBUSY 'export vol has the same file' /dev/loop0 access_mode=ro
	run_on_server remove_export vol
	assert_export_fails EBUSY 'has it open for writing' "$IMAGE"

	run_on_server "add_export first device=/dev/loop0; add_export last device=/dev/loop1"
	assert_export_fails EBUSY 'export first has the same file' /dev/loop2
	assert_export_fails EBUSY 'has the same file' "$IMAGE"
	assert_output 1 '*Failed to get "write" lock*' on_server qemu-io -f raw -c quit "$IMAGE"
}

# start_qemu_io OPTION...: keeps $IMAGE open on the server, until stop_qemu_io.
start_qemu_io() {
	local lock_count

	lock_count=$(on_server 'grep -c "OFDLCK.* 100 " /proc/locks || true')
	on_server qemu-io -f raw "$@" -c 'sleep 600000' "$IMAGE" &
	QEMU_IO=$!
	wait_until 20 on_server "((\$(grep -c 'OFDLCK.* 100 ' /proc/locks) > $lock_count))"
}

stop_qemu_io() {
	kill "$QEMU_IO"
	wait_until 10 on_server '! pgrep -x qemu-io >/dev/null'
}

test_qemu_and_an_export_exclude_each_other() {
	make_file_system ext4
	run_on_server "truncate -s 32M $IMAGE; add_export vol device=$IMAGE"
	assert_output 1 '*Failed to get "write" lock*' on_server qemu-io -f raw -c quit "$IMAGE"
	assert_output 1 '*Failed to get "write" lock*' on_server qemu-img create -q "$IMAGE" 1M
	run_on_server remove_export vol

	start_qemu_io
	assert_export_fails EBUSY 'QEMU' "$IMAGE"
	assert_export_fails EBUSY 'QEMU' "$IMAGE" access_mode=ro
	stop_qemu_io

	start_qemu_io -r
	assert_export_fails EBUSY 'QEMU' "$IMAGE"
	run_on_server add_export vol "device=$IMAGE" access_mode=ro
	assert_output 1 '*Failed to get "write" lock*' on_server qemu-io -f raw -c quit "$IMAGE"
	run_on_server remove_export vol
	stop_qemu_io
}

test_the_access_mode_changes_under_reads() {
	local mode_file=$EXPORTS/vol/access_mode reader

	make_file_system ext4
	on_server truncate -s 32M "$IMAGE"
	export_test_disk vol "device=$IMAGE" access_mode=ro
	map_export vol access_mode=ro sessname=reader "host_id=$HOST_B"
	while dd if=/dev/trs0 of=/dev/null bs=4K count=64 iflag=direct status=none; do :; done &
	reader=$!
	start_qemu_io -r
	run_on_server "assert_write_fails EBUSY QEMU $mode_file rw
		! grep -qE 'OFDLCK.* 101( |$)' /proc/locks || fail 'the write lock remains'"
	stop_qemu_io

	run_on_server write_attribute "$mode_file" rw
	map_export vol
	trs-io /dev/trs1 write 0 4K A check 0 4K A
	unmap_disk trs1
	run_on_server "write_attribute $mode_file ro; mount -o remount,ro $IMAGES
		assert_write_fails EROFS read-only $mode_file rw"
	is_running "$reader" || fail "a read failed"
}

run_tests
