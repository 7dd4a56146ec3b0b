# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Exports of image files. The server mounts a file system at $IMAGES.

IMAGES=/srv/images
IMAGE=$IMAGES/vol.raw

# No background I/O, so that a test disk logs and holds only the bios of a case.
declare -A MKFS_COMMANDS=(
	[ext4]='mkfs.ext4 -qF -b 4096 -m 0 -E nodiscard,assume_storage_prezeroed=1'
	[xfs]='mkfs.xfs -qfK -d noalign' [btrfs]='mkfs.btrfs -qfK'
)

# mount_images MOUNT-ARGUMENT...
mount_images() {
	run_on_server "mount --mkdir $* $IMAGES
		add_cleanup umount $IMAGES
		add_cleanup rmmod trs_server
		add_cleanup try_write /sys/block/test-vol/test/release 1"
}

# make_file_system TYPE [MIB [BLOCK-SIZE]]: on the test disk vol.
make_file_system() {
	on_server modprobe -q "$1" || skip_case "the kernel has no $1"
	run_on_server "make_disk vol ${2-64} ${3-512}; ${MKFS_COMMANDS[$1]} /dev/test-vol >/dev/null"
	if [[ $1 == ext4 ]]; then
		mount_images -o commit=600 /dev/test-vol
	else
		mount_images /dev/test-vol
	fi
}

# export_and_map_image SIZE [MAP-OPTION...]: a new sparse $IMAGE becomes /dev/trs0.
export_and_map_image() {
	on_server truncate -s "$1" "$IMAGE"
	export_test_disk vol "device=$IMAGE"
	map_export vol "${@:2}"
}

# assert_allocated_kib EXPECTED: allows for the blocks of an extent tree.
assert_allocated_kib() {
	local kib

	kib=$(($(on_server "sync $IMAGE; stat -c %b $IMAGE") / 2))
	assert_true "$kib >= $1 && $kib <= $1 + 16" "KiB allocated to $IMAGE"
}

# verify_image_io BLOCK-SIZE: every command, on a new image of 32 MiB.
verify_image_io() {
	assert_attribute /sys/block/trs0/queue/logical_block_size "$1"
	assert_attribute /sys/block/trs0/queue/write_cache 'write back'

	trs-io /dev/trs0 check 0 1M 0 write 0 1M A flush
	assert_allocated_kib 1024
	trs-io /dev/trs0 discard 0 256K punch 256K 256K zero 512K 256K check 0 768K 0 \
		check 768K 256K A
	assert_allocated_kib 512
	trs-io /dev/trs0 zero 768K "$1" check 768K "$1" 0 check $((768 * 1024 + $1)) 64K A

	build_size_commands B "$1" $((3 * $1)) 4096 20480 69632 1048576
	trs-io /dev/trs0 "${SIZE_COMMANDS[@]}" fua 2M "$1" C fua 3M 128K C check 2M "$1" C
	on_server trs-io "$IMAGE" check 0 "$SIZES_END" B check 3M 128K C
	start_load trs0 8 "$1" 64K
	write_attribute "$P0/disconnect" 1
	stop_load "$IMAGE"
}

# verify_full_file_system: for an image that is larger than its file system of up to 16 MiB.
verify_full_file_system() {
	trs-io /dev/trs0 write 0 64K A flush
	on_server "! dd if=/dev/zero of=$IMAGES/filler bs=1M oflag=direct 2>/dev/null ||
		exit; ! cat /dev/zero >>$IMAGES/filler 2>/dev/null"
	assert_errno ENOSPC trs-io /dev/trs0 write 8M 4K X
	assert_errno ENOSPC trs-io /dev/trs0 write 9M 1M X
	assert_errno ENOSPC trs-io /dev/trs0 zero 12M 1M
	trs-io /dev/trs0 check 0 64K A write 0 64K B flush
	on_server "rm $IMAGES/filler; sync"
	trs-io /dev/trs0 write 8M 2M C flush check 8M 2M C check 0 64K B
	assert_attribute "$DISK/state" open
	assert_no_path_failure "$P0" "$P1"
	run_on_server assert_attribute "$EXPORTS/vol/data_loss" 0
}
