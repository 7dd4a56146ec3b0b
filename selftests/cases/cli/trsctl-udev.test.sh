#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The udev rules and the LVM filter, under Debian's own rules for blkid, LVM and md.
# stages: 6.12

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "${0%/*}/../../lib/trsctl-guest.sh"

export LVM_SUPPRESS_FD_WARNINGS=1
FS_UUID=11111111-2222-4333-8444-555555555555

lvm_has_seen_a_disk() { file_exists /run/lvm/pvs_online/*; }

# Under Debian's own rules for blkid, LVM and md, the same disks are mapped both ways.
test_udev_scans_only_host_disks() {
	local name uuid=$FS_UUID

	set_up_hosts
	run_on_server "for name in fs pv md mbr; do make_disk \$name 8; done
		printf '\x83\0\0\0\0\x08\0\0\0\x08\0\0%48s\x55\xaa' | tr ' ' '\0' |
			dd of=/dev/test-mbr bs=1 seek=450 conv=fsync status=none
		mke2fs -q -U $uuid /dev/test-fs
		vgcreate -qq --physicalextentsize 1m tenant /dev/test-pv &
		mdadm --create /dev/md9 --quiet --run --level 1 --raid-devices 2 /dev/test-md \
			missing
		mdadm --stop --quiet /dev/md9
		wait \$!
		add_exports fs pv md mbr" &
	start_udev
	wait "$!"
	for name in fs pv md mbr; do
		compute_uuid "$name"
		assert_output 0 '/dev/trs?' trsctl map storage "$name"
		[[ /dev/disk/by-id/trs-$UUID -ef $VALUE ]]
		assert_attribute "/sys/block/${VALUE#/dev/}/stat" '+( )0 *'
	done
	file_is_absent "/dev/disk/by-uuid/$uuid"
	file_is_absent /dev/trs3p1
	assert_output 0 '' pvs --noheadings -o pv_name
	trsctl stop

	add_cleanup mdadm --stop --scan --quiet
	for name in fs pv md mbr; do
		assert_output 0 '/dev/trs?' trsctl map storage "$name" --host-disk
	done
	file_exists "/dev/disk/by-id/trs-$UUID-part1"
	[[ /dev/disk/by-uuid/$uuid -ef /dev/trs0 ]]
	[[ $(echo /dev/disk/by-id/lvm-pv-uuid-*) -ef /dev/trs1 ]]
	assert_attribute /proc/mdstat '*trs2*'
	wait_until 10 lvm_has_seen_a_disk
	assert_output 0 '*/dev/trs1*' pvs --noheadings -o pv_name

	# As if udev had handled "add" before the disk had its attributes.
	udevadm settle
	rm /run/lvm/pvs_online/*
	echo E:TRS_EARLY=1 >>"/run/udev/data/b$(</sys/block/trs1/dev)"
	echo change >/sys/block/trs1/uevent
	wait_until 10 lvm_has_seen_a_disk
	assert_output 0 '' trsctl unmap "/dev/disk/by-uuid/$uuid"
}

# make_loop_device NUMBER
make_loop_device() {
	add_cleanup "losetup -d /dev/loop$1; rm /tmp/loop$1"
	truncate -s 8M "/tmp/loop$1"
	losetup --partscan "/dev/loop$1" "/tmp/loop$1"
}

# make_degraded_array NUMBER DEVICE
make_degraded_array() {
	mdadm --create "/dev/md$1" --quiet --run --level 1 --raid-devices 2 "$2" missing
}

list_physical_volumes() { pvs --noheadings -o pv_name | xargs; }

# This guest is the server. loop0 is its own PV, and the other devices hold a tenant's data.
test_saved_exports_are_not_scanned_at_boot() {
	local n io_counts

	set_up_hosts
	modprobe -a loop dm_mod
	for n in 0 1 2 3 4; do make_loop_device $n; done
	add_cleanup 'mdadm --stop --scan --quiet; dmsetup remove_all --noudevsync'
	vgcreate -qq --physicalextentsize 1m host /dev/loop0
	# A partition from sector 2048, of 12288 sectors.
	printf '\x83\0\0\0\0\x08\0\0\0\x30\0\0%48s\x55\xaa' '' | tr ' ' '\0' |
		dd of=/dev/loop1 bs=1 seek=450 conv=fsync status=none
	blockdev --rereadpt /dev/loop1
	vgcreate -qq --physicalextentsize 1m tenant /dev/loop1p1
	lvcreate -qq --activate n --zero n --extents 1 --name lv tenant 2>/dev/null
	make_degraded_array 8 /dev/loop2
	mdadm --stop --quiet /dev/md8
	make_degraded_array 9 /dev/loop3
	mke2fs -q -U "$FS_UUID" /dev/md9
	dmsetup create linear --noudevsync --table '0 16384 linear /dev/loop4 0'
	dmsetup mknodes
	make_degraded_array 8 /dev/mapper/linear
	mdadm --stop --quiet /dev/md8
	for n in loop1 loop2 md9 mapper/linear; do
		trsctl export "${n#*/}" "/dev/$n" --allow any --save
	done
	trsctl stop
	rmmod trs_server
	rm -rf /run/trs
	# An invalid configuration file does not expose its device.
	sed -i '1i unknown = 1' /etc/trs/exports.d/loop2.conf

	sync
	io_counts=$(cat /sys/block/loop[12]/stat)
	start_udev
	udevadm trigger --settle --action add /dev/{loop[0-3],loop1p1,md9}
	udevadm trigger --settle --action change /dev/{loop[0-3],mapper/linear}
	assert_output 0 md9 grep -o '^md[0-9]*' /proc/mdstat
	assert_output 0 "$io_counts" cat /sys/block/loop[12]/stat
	file_is_absent /dev/mapper/tenant-lv
	file_is_absent "/dev/disk/by-uuid/$FS_UUID"
	assert_output 0 /dev/loop0 list_physical_volumes
	file_exists /dev/disk/by-id/md-uuid-*
	sed -i 1d /etc/trs/exports.d/loop2.conf
	assert_output 0 '' trsctl apply
}

test_a_running_export_is_hidden_until_it_is_removed() {
	set_up_hosts
	modprobe loop
	make_loop_device 0
	make_loop_device 1
	mke2fs -q -U "$FS_UUID" /dev/loop0
	pvcreate -qq /dev/loop1
	start_udev
	udevadm trigger --settle /dev/loop[01]
	file_exists "/dev/disk/by-uuid/$FS_UUID"
	assert_output 0 '' trsctl export fs /dev/loop0 --allow any
	assert_output 0 '' trsctl export pv /dev/loop1 --allow any
	file_is_absent "/dev/disk/by-uuid/$FS_UUID"
	assert_output 0 '' list_physical_volumes
	assert_output 0 '' trsctl unexport pv
	assert_output 0 /dev/loop1 list_physical_volumes
	file_exists /dev/disk/trs-noscan/loop0
}

test_the_lvm_filter_keeps_the_admins_configuration() {
	local configure=/trs/packaging/lvm/lvm-filter config=$SCRATCH/lvm/lvmlocal.conf
	local -x LVM_SYSTEM_DIR=$SCRATCH/lvm

	add_cleanup rm -r "$LVM_SYSTEM_DIR"
	mkdir "$LVM_SYSTEM_DIR"
	echo 'devices { filter = [ "a|sda|", "r|.*|" ] }' >"$LVM_SYSTEM_DIR/lvm.conf"
	echo 'devices { global_filter = [ "r|sdb|" ] }' >"$config"
	$configure add
	$configure add
	assert_output 0 \
		'filter=?"r|^/dev/disk/trs-noscan/|","a|sda|","r|.\*|"??global_filter=*"r|sdb|"*' \
		lvmconfig --typeconfig full devices/filter devices/global_filter
	$configure remove
	assert_attribute "$config" 'devices { global_filter = ? "r|sdb|" ? }'

	echo 'devices { filter = [ "r|sdb|" ] }' >"$config"
	assert_output 0 '*has its own filter*' $configure add
	assert_attribute "$config" 'devices { filter = ? "r|sdb|" ? }'
	echo 'devices { use_devicesfile = 1 }' >"$config"
	$configure add
	assert_attribute "$config" 'devices { use_devicesfile = 1 }'
}

test_a_duplicate_wwid_is_rejected() {
	local disk

	set_up_hosts
	add_cleanup 'trsctl stop; udevadm settle; rmmod scsi_debug'
	start_udev
	modprobe -a sd_mod
	modprobe scsi_debug vpd_use_hostno=0 per_host_store=1
	wait_until 10 file_exists /dev/sda
	udevadm settle
	assert_output 0 '' trsctl export vol /dev/sda --allow any --save
	assert_attribute "$EXPORT_CONFIG" '*device = /dev/disk/by-id/*'
	trsctl stop

	echo 1 >/sys/bus/pseudo/drivers/scsi_debug/add_host
	wait_until 10 file_exists /dev/sdb
	udevadm settle
	assert_output 5 '*both have the identity wwid:*' trsctl apply
	file_is_absent "$EXPORTS/vol"
	for disk in /dev/sda /dev/sdb; do
		assert_output 0 '' trsctl export "${disk##*/}" $disk --allow any
		read_attribute "$EXPORTS/${disk##*/}/device"
		[[ $VALUE -ef $disk ]]
	done
	assert_output 5 '*both have the identity*' trsctl export sda /dev/sda --save
}

run_tests
