#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The mirror command: create, adopt, replace, grow and verify, and what this host scans.
# stages: 6.12
# needs: --servers 3 --clients 2

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/mirror.sh
. "${0%/*}/../../lib/mirror.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "${0%/*}/../../lib/trsctl-guest.sh"

CASE_TIMEOUT=150
export MDADM_NO_UDEV=1 LVM_SUPPRESS_FD_WARNINGS=1

test_create_is_repeatable_and_refuses_data() {
	export_legs 8 server server2
	on_guest server2 trs-io /dev/test-vol write 0 4K A
	assert_output 5 "*$LEG_B holds data*" trsctl mirror create db "$LEG_A" "$LEG_B"
	on_guest server2 trs-io /dev/test-vol check 0 4K A
	file_is_absent /sys/block/trs0
	create_mirror "$LEG_A" "$LEG_B" --force --save
	trs-io $DEVICE write 0 64K B
	assert_output 0 $DEVICE trsctl mirror create db "$LEG_B" "$LEG_A" --force
	assert_output 0 '*db*mirror*healthy*saved*' trsctl status
	assert_output 0 '*Checksum*correct*' mdadm --examine /dev/trs0
	assert_output 5 "*is a mirror's leg*" trsctl map "${LEG_A%/*}" vol
	assert_output 5 '*leg of mirror db*' trsctl mirror create other "$LEG_A" "$LEG_B"

	echo "the legs hold the mirror, even if this host forgets it"
	exec 3<$DEVICE
	assert_output 5 '*is open*' trsctl mirror stop db
	exec 3<&-
	trsctl mirror stop db --forget
	file_is_absent /sys/block/trs0
	assert_output 5 '*leg of mirror db*' trsctl mirror create other "$LEG_A" "$LEG_B"
	assert_output 0 $DEVICE trsctl mirror create db "$LEG_A" "$LEG_B" --force
	trs-io $DEVICE check 0 64K B
	trsctl stop
	file_is_absent /sys/block/trs0
}

test_a_source_keeps_its_data() {
	local create=(trsctl mirror create db "$LEG_A" "$LEG_B" --source "$LEG_A")

	export_legs 8 server server2
	run_on_server "mke2fs -q -t ext4 -d /trs/docs/ABI $SCRATCH/image 8M >/dev/null
		dd if=$SCRATCH/image of=/dev/test-vol bs=1M oflag=direct status=none
		rm $SCRATCH/image"
	assert_output 1 '*grow the export of each leg to at least 9437184*' "${create[@]}"
	run_on_server control_disk vol resize 9
	run_on_guest server2 control_disk vol resize 9
	create_mirror "${create[@]:4}"
	e2fsck -fn $DEVICE &>/dev/null
	debugfs -R 'cat sysfs-module-trs' $DEVICE 2>/dev/null | cmp - /trs/docs/ABI/sysfs-module-trs
	assert_legs_equal server server2
	assert_output 0 $DEVICE "${create[@]}"
}

test_an_mdadm_array_is_adopted() {
	export_legs 8 server server2
	map_export vol sessname=a host_disk=1 "path=$PREFIX:${LEG_A%/*}"
	map_export vol sessname=b host_disk=1 "path=$PREFIX:${LEG_B%/*}"
	mdadm --create /dev/md0 --quiet --run --level=1 --raid-devices=2 --bitmap=internal \
		/dev/trs0 /dev/trs1
	mdadm --wait /dev/md0 || true
	trs-io /dev/md0 write 0 1M A
	mdadm --quiet /dev/md0 --fail /dev/trs0
	trs-io /dev/md0 write 0 64K B
	mdadm --quiet --stop /dev/md0
	trsctl stop
	create_mirror "$LEG_A" "$LEG_B"
	labctl partition client server2
	trs-io $DEVICE check 0 64K B check 64K 960K A
}

test_replace_grow_and_verify() {
	export_legs 4 server server2 server3
	create_mirror "$LEG_A" "$LEG_B" --save
	trs-io $DEVICE write 0 3M A
	on_guest server3 trs-io /dev/test-vol write 0 4K X
	assert_output 5 '*holds data*' trsctl mirror replace db "$LEG_B" "$LEG_C"
	has_states 'healthy *'
	trsctl mirror replace db "$LEG_B" "$LEG_C" --force
	wait_until_healthy
	assert_attribute /etc/trs/mirrors.d/db.conf "!(*$LEG_B*)"
	assert_legs_equal server server3

	run_on_server control_disk vol resize 8
	run_on_guest server3 control_disk vol resize 6
	trsctl mirror grow db
	assert_attribute "/sys/block/$ARRAY/size" $((5 * 2048))
	trs-io $DEVICE write 3M 2M B
	wait_until_healthy
	assert_output 0 '*are equal.' trsctl mirror verify db
	on_server trs-io /dev/test-vol write 2M 4K X
	assert_output 3 '*differ*' trsctl mirror verify db
	trsctl mirror replace db "$LEG_A" "$LEG_A" --force
	wait_until_healthy
	trsctl mirror stop db 2>/dev/null
	assert_output 0 $DEVICE trsctl mirror start db
	labctl partition client server3
	trs-io $DEVICE check 0 3M A check 3M 2M B
	wait_for_states 'degraded *'
	assert_output 5 '*only leg*' trsctl mirror replace db "$LEG_A" "$LEG_B" --force
}

test_only_a_host_disk_is_scanned() {
	local uuid=11111111-2222-4333-8444-555555555555

	export_legs 8 server server2
	start_udev
	create_mirror "$LEG_A" "$LEG_B"
	mke2fs -q -U $uuid $DEVICE
	printf '\x83\0\0\0\0\x08\0\0\0\x08\0\0%48s\x55\xaa' '' | tr ' ' '\0' |
		dd of=$DEVICE bs=1 seek=450 conv=fsync status=none
	trsctl mirror stop db
	assert_output 0 $DEVICE trsctl mirror start db
	assert_attribute /proc/partitions "!(*${ARRAY}1*)"
	assert_output 0 '' pvs --noheadings -o pv_name
	udevadm settle
	assert_attribute "/sys/block/$ARRAY/stat" '+( )0 *'
	file_is_absent "/dev/disk/by-uuid/$uuid"
	assert_attribute /proc/mdstat '!(*inactive*)'
	trsctl mirror stop db
	assert_output 0 $DEVICE trsctl mirror start db --host-disk
	file_exists "/sys/block/$ARRAY/${ARRAY}1"
	[[ /dev/disk/by-uuid/$uuid -ef $DEVICE ]]
}

test_shutdown_ends_the_wait_of_a_blocked_mirror() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B"
	trsctl stop --prepare
	assert_attribute /sys/block/trs0/trs/mirror/timeout 30
	write_attribute /sys/block/trs0/trs/mirror/timeout 1
	stop_daemon
	labctl partition client server
	labctl partition client server2
	wait_for_states 'failed *'
	assert_errno EIO trs-io $DEVICE write 0 4K A
	assert_duration 20 "trsctl stop" trsctl stop
	file_is_absent /sys/block/trs0
}

# count_writes SECONDS: sets VALUE to the number of writes that the array completes meanwhile.
count_writes() {
	local first_count

	has_completed_writes 0
	first_count=$VALUE
	sleep_seconds "$1"
	has_completed_writes 0
	VALUE=$((VALUE - first_count))
}

test_resynchronisation_leaves_half_the_rate() {
	local healthy_count

	export_legs 256 server server2
	start_daemon
	assert_output 0 "*$DEVICE" trsctl mirror create db "$LEG_A" "$LEG_B" "${MIRROR_OPTIONS[@]}"
	write_attribute "/sys/block/$ARRAY/md/sync_action" frozen
	start_mirror_load 4K
	count_writes 6
	healthy_count=$VALUE
	write_attribute "/sys/block/$ARRAY/md/sync_action" idle
	sleep_seconds 1
	count_writes 7.2
	echo "writes per second: $((healthy_count / 6)), and $((VALUE * 10 / 72)) during the resync"
	assert_true "$VALUE * 10 / 72 * 2 >= $healthy_count / 6" "the application's rate"
	has_states 'resyncing *'
	get_mirror .sync_percent
	assert_true "$VALUE > 0" "the progress"
	finish_load
}

run_tests
