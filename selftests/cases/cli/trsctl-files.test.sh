#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Saved exports of image files and loop devices.
# stages: 6.12 6.1

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/files.sh
. "${0%/*}/../../lib/files.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "${0%/*}/../../lib/trsctl-guest.sh"

CASE_TIMEOUT=180
SAVE='--allow any --save'

# save_as_version_0_1_0 NAME DEVICE IDENTITY: the export, and the file that 0.1.0 wrote for it.
save_as_version_0_1_0() {
	run_on_server "add_export $1 device=$2; mkdir -p /etc/trs/exports.d
		printf '%s\n' 'version = 1' 'device = $2' 'device-id = $3' \"uuid = \$UUID\" \
			'allow = any' >/etc/trs/exports.d/$1.conf"
}

test_a_saved_file_is_identified() {
	set_up_hosts
	make_file_system ext4
	on_server "cd $IMAGES; truncate -s 8M vol.raw other.raw
		trsctl export vol vol.raw $SAVE && trsctl export vol $IMAGE"
	assert_output 0 "*\"device\": \"$IMAGE\",*\"backend\": \"file\"*" \
		on_server trsctl status --json
	assert_output 0 '*trs_server_export_file{export="vol"} 1*' on_server trsctl metrics
	assert_output 5 '*expects device-id file:*' on_server trsctl export vol "$IMAGES/other.raw"
	assert_output 5 '*export vol has the same file*' on_server trsctl export second "$IMAGE"

	echo "a renamed file can be saved again"
	on_server "mv $IMAGE $IMAGES/renamed && trsctl export vol $IMAGES/renamed --save &&
		trsctl unexport vol 2>/dev/null && trsctl apply && trsctl unexport vol 2>/dev/null"

	echo "a new file is another disk, although it has the same path and inode number"
	on_server "cd $IMAGES; inode=\$(stat -c %i renamed); rm renamed; truncate -s 8M renamed
		[ \$(stat -c %i renamed) = \$inode ]"
	assert_output 5 '*expects device-id file:*' on_server trsctl apply
}

test_a_saved_loop_device_is_attached_again() {
	set_up_hosts
	make_file_system ext4
	run_on_server "load_module loop; truncate -s 16M $IMAGE
		losetup --offset 1M --sizelimit 4M --sector-size 4096 --direct-io=on /dev/loop5 $IMAGE
		trsctl export vol /dev/loop5 $SAVE; trsctl unexport vol 2>/dev/null
		trsctl apply; assert_attribute $EXPORTS/vol/device /dev/loop5
		trsctl unexport vol 2>/dev/null; losetup --detach /dev/loop5
		trsctl apply; trsctl apply; trsctl status >/dev/null"
	assert_output 0 "1048576 4194304 4096 1 $IMAGE" \
		on_server losetup --raw -nO OFFSET,SIZELIMIT,LOG-SEC,DIO,BACK-FILE
	assert_output 0 '' on_server 'trsctl unexport vol 2>/dev/null; losetup'
	on_server "cp $IMAGE $IMAGES/copy; mv $IMAGES/copy $IMAGE"
	assert_output 5 '*does not have file-id*' on_server trsctl apply
}

# One crash covers all scenarios, since a boot is slow.
test_files_and_loop_devices_return_after_a_crash() {
	local index names=(unflushed flushed loop old_first old_last old_partition)

	set_up_hosts
	on_server "${MKFS_COMMANDS[ext4]/,assume_storage_prezeroed=1} $LAB_DATA_DISK 128M"
	mount_images -o commit=600 "$LAB_DATA_DISK"
	run_on_server "cd $IMAGES; load_module loop
		truncate -s 8M unflushed flushed loop 'old slices_[1]' partitioned
		trsctl export unflushed unflushed $SAVE
		trsctl export flushed flushed $SAVE
		losetup /dev/loop0 loop
		trsctl export loop /dev/loop0 $SAVE
		losetup --sizelimit 2M /dev/loop1 old*
		losetup --offset 2M /dev/loop2 old*
		printf '\x83\0\0\0\0\x08\0\0\0\x08\0\0%48s\x55\xaa' | tr ' ' '\0' |
			dd of=partitioned bs=1 seek=450 conv=notrunc status=none
		losetup --partscan /dev/loop3 partitioned"
	save_as_version_0_1_0 old_first /dev/loop1 "loop:$IMAGES/old_slices_[1]+0"
	save_as_version_0_1_0 old_last /dev/loop2 "loop:$IMAGES/old_slices_[1]+2097152"
	save_as_version_0_1_0 old_partition /dev/loop3p1 "loop:$IMAGES/partitioned+0:part1+2048"
	# The guest's /etc is reset at a boot.
	on_server 'trsctl status >/dev/null && cp -r /etc/trs /var/lib/trs/etc && sync'
	for index in "${!names[@]}"; do
		map_export "${names[index]}"
		trs-io "/dev/trs$index" write 0 64K A flush
	done
	trs-io /dev/trs0 write 0 64K A flush
	trs-io /dev/trs1 write 1M 64K B flush fua 2M 64K B
	trs-io /dev/trs0 write 1M 64K B
	lab_server_crash

	echo "the file system is mounted late, and its mount point has a file of the same name"
	run_on_server "cp -r /var/lib/trs/etc /etc/trs; mkdir -p $IMAGES
		truncate -s 8M $IMAGES/flushed; add_cleanup rm $IMAGES/flushed"
	on_server 'trsctl apply exports --wait 2>&1' >"$SCRATCH/apply" &
	wait_until 20 attribute_matches "$SCRATCH/apply" '*flushed expects device-id*unflushed*'
	run_on_server file_is_absent "$EXPORTS/flushed"
	mount_images "$LAB_DATA_DISK"
	wait_for_job 30 "$!"

	assert_disk_failed trs0 cache_lost
	write_attribute "$DISK/remap_device" 1
	trs-io /dev/trs1 check 1M 64K B check 2M 64K B
	for index in "${!names[@]}"; do
		trs-io "/dev/trs$index" check 0 64K A write 0 4K C flush
	done
	run_on_server "assert_attribute $EXPORTS/old_first/size $((2 << 20))
		assert_attribute $EXPORTS/old_last/size $((6 << 20))
		assert_attribute $EXPORTS/old_partition/size $((1 << 20))
		trsctl status >/dev/null"
}

run_tests
