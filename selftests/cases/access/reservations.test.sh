#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Persistent reservations: the ioctls, what each type denies, and what a reservation outlives.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/events.sh
. "${0%/*}/../../lib/events.sh"
# shellcheck source=selftests/lib/reservations.sh
. "${0%/*}/../../lib/reservations.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"

test_each_type_denies_its_io() {
	local type registrant_access=('' r none rw rw rw rw) other_access=('' r none r none r none)

	map_shared_hosts a b c
	trs-pr /dev/trs0 register 0 0xa
	trs-pr /dev/trs1 register 0 0xb
	for type in {1..6}; do
		trs-pr /dev/trs0 reserve 0xa "$type"
		assert_disk_access trs0 rw
		assert_disk_access trs1 "${registrant_access[type]}"
		assert_disk_access trs2 "${other_access[type]}"
		assert_backing_data vol 1M 4K R
		trs-pr /dev/trs0 release 0xa "$type"
	done
	assert_disk_access trs2 rw
	assert_no_path_failure "$CLIENT"/[abc]/paths/*
	run_on_server assert_attribute "$EXPORTS/vol/reservation_conflicts" 12
}

test_no_kind_of_write_passes_a_reservation() {
	local command

	map_shared_hosts a b
	trs-io /dev/trs1 write 0 1M A
	trs-pr /dev/trs0 register 0 0xa reserve 0xa $WRITE_EXCLUSIVE
	for command in 'write 0 256K X' 'write 0 1M X' 'fua 0 4K X' {discard,erase,zero}' 0 64K'; do
		# shellcheck disable=SC2086
		assert_errno EBADE trs-io /dev/trs1 $command
	done
	assert_errno EBADE trs-io /dev/trs1 flush
	assert_backing_data vol 0 1M A
	assert_attribute /sys/block/trs1/trs/state open
	assert_no_path_failure "$CLIENT"/[ab]/paths/*
}

test_the_ioctls_return_the_results_of_sd() {
	map_shared_hosts a b
	assert_output 1 '*reserve returned 24*' trs-pr /dev/trs0 reserve 0xa 1
	trs-pr /dev/trs0 register 0 1 register 1 2 replace 9 0xffffffffffffffff \
		reserve 0xffffffffffffffff 1 replace 0 0xa
	assert_errno EBADE trs-pr /dev/trs0 register 0 0xa
	assert_errno EINVAL trs-pr /dev/trs0 release 0xa 2
	assert_errno EINVAL trs-pr /dev/trs0 reserve 0xa 257
	assert_errno EBADE trs-pr /dev/trs1 register 0 0xb reserve 0xb 1
	assert_errno EBADE trs-pr /dev/trs1 preempt 0xb 0xc 1
	assert_errno EINVAL trs-pr /dev/trs1 preempt 0xb 0 1
	assert_reservation 'write-exclusive 5' "$HOST_A 0xa holder" "$HOST_B 0xb -"
	trs-pr /dev/trs1 preempt 0xb 0xa 6
	assert_reservation 'exclusive-access-all-regs 6' "$HOST_B 0xb holder"
	assert_errno EBADE trs-pr /dev/trs0 clear 0xa
	trs-pr /dev/trs1 clear 0xb
	assert_reservation 'none 7'
}

# With more keys than one response carries.
test_reading_keys_and_the_reservation() {
	local key keys=()

	map_shared_hosts a
	[[ $(trs-pr /dev/trs0 reservation 2>&1) != *'Inappropriate ioctl'* ]] ||
		skip_case "the kernel has no IOC_PR_READ_KEYS"
	assert_output 0 $'0 0\n0 0 0' trs-pr /dev/trs0 keys 4 reservation
	for key in {10..22}; do
		map_export vol sessname=other "host_id=${HOST_B%??}$key" "path=$PATH0" \
			access_mode=shared
		trs-pr /dev/trs1 register 0 "0x$key"
		((key != 12)) || trs-pr /dev/trs1 reserve 0x12 $EXCLUSIVE_ACCESS
		unmap_disk trs1
		keys+=("0x$key")
	done
	map_as_host c access_mode=ro
	assert_output 0 "13 13 ${keys[*]}" trs-pr /dev/trs1 keys 256
	assert_output 0 $'13 13\n13 13 0x10 0x11\n13 0x12 2' \
		trs-pr /dev/trs0 keys 0 keys 2 reservation
}

test_blkpr_fences_a_host() {
	map_shared_hosts a b
	blkpr /dev/trs0 --command register --key 0xa
	blkpr /dev/trs0 --command reserve --key 0xa --type write-exclusive-reg-only
	blkpr /dev/trs1 --command register --key 0xb --flag ignore-key
	assert_disk_access trs0 rw
	# blkpr passes --oldkey as the caller's key, and --key as the victim's.
	blkpr /dev/trs1 --command preempt-abort --oldkey 0xb --key 0xa --type exclusive-access
	assert_reservation 'exclusive-access 3' "$HOST_B 0xb holder"
	assert_disk_access trs0 none
	assert_output 1 '*' blkpr /dev/trs0 --command clear --key 0xa
	blkpr /dev/trs1 --command release --key 0xb --type exclusive-access
	blkpr /dev/trs1 --command clear --key 0xb
	assert_reservation 'none 4'
}

test_a_read_only_mapping_obeys_but_cannot_change_it() {
	map_shared_hosts a
	map_as_host b access_mode=ro
	assert_errno EROFS trs-pr /dev/trs1 register 0 0xb
	kernel_log_matches '*trs1: *a read-only mapping cannot change the reservation*'
	trs-pr /dev/trs0 register 0 0xa reserve 0xa $EXCLUSIVE_ACCESS
	assert_errno EBADE trs-io /dev/trs1 check 0 4K 0

	echo "a key belongs to the host, in any session"
	map_export vol sessname=a2 "host_id=$HOST_A" "path=$PATH0" access_mode=ro
	trs-io /dev/trs2 check 0 4K 0
}

test_device_mapper_passes_commands_and_conflicts() {
	map_shared_hosts a b
	add_cleanup dmsetup remove --noudevsync pr
	dmsetup create pr --noudevsync --table '0 131072 linear /dev/trs1 0'
	dmsetup mknodes
	trs-pr /dev/trs0 register 0 0xa reserve 0xa $WRITE_EXCLUSIVE
	assert_errno EBADE trs-io /dev/mapper/pr write 0 4K X
	assert_errno EBADE trs-pr /dev/mapper/pr register 0 0xb reserve 0xb $WRITE_EXCLUSIVE
	trs-pr /dev/mapper/pr abort 0xb 0xa $WRITE_EXCLUSIVE
	trs-io /dev/mapper/pr write 0 4K B
	assert_disk_access trs0 r
	trs-pr /dev/mapper/pr release 0xb $WRITE_EXCLUSIVE clear 0xb
	assert_reservation 'none 4'
}

test_it_outlives_unmap_revoke_and_unexport() {
	map_shared_hosts a b
	trs-pr /dev/trs0 register 0 0xa reserve 0xa $WRITE_EXCLUSIVE
	unmap_disk trs0
	assert_disk_access trs1 r
	map_as_host a access_mode=shared
	assert_disk_access trs0 rw
	run_on_server "write_attribute $EXPORTS/vol/revoke $HOST_A
		remove_export vol; add_export vol shared=1"
	assert_disk_access trs1 r
	assert_errno EIO trs-pr /dev/trs0 release 0xa $WRITE_EXCLUSIVE
	assert_reservation 'write-exclusive 1' "$HOST_A 0xa holder"
}

test_a_change_that_cannot_be_stored_has_no_effect() {
	map_shared_hosts a b
	trs-pr /dev/trs0 register 0 0xa
	run_on_server 'umount /var/lib/trs; add_cleanup mount /var/lib/trs'
	assert_errno EIO trs-pr /dev/trs0 reserve 0xa $EXCLUSIVE_ACCESS
	kernel_log_matches '*trs0: *state_dir*was unmounted*'
	assert_reservation 'none 1' "$HOST_A 0xa -"
	assert_disk_access trs1 rw
	run_on_server mount /var/lib/trs
	trs-pr /dev/trs0 reserve 0xa $EXCLUSIVE_ACCESS
}

test_trsctl_shows_and_clears_it() {
	map_shared_hosts a b
	start_server_event_monitor
	trs-pr /dev/trs0 register 0 0xa reserve 0xa $WRITE_EXCLUSIVE
	trs-pr /dev/trs1 register 0 0xfedcba9876543210
	assert_disk_access trs1 r
	assert_output 0 '*/dev/trs0 *reservation allows-all*/dev/trs1 *reservation denies-writes*' \
		trsctl status
	assert_output 0 "*$HOSTNAME *registrant *holder *$HOST_A, key 0xa, write-exclusive*" \
		on_server trsctl status
	VALUE=$(on_server trsctl status --json | jq -c '.exports[0].reservation |
		[.type, .generation, .conflicts, (.registrants[] | .key, .holder)]')
	[[ $VALUE == '["write-exclusive",2,1,"0xa",true,"0xfedcba9876543210",false]' ]] ||
		fail "the JSON has $VALUE"
	assert_output 0 "*reservation_info{*$HOST_A\",key=\"0xa\",type=\"write-exclusive\"} 1*" \
		on_server trsctl metrics
	assert_output 4 '*export other does not exist' on_server trsctl clear-reservation other
	run_on_server trsctl clear-reservation vol
	wait_for_server_events "reservation_changed*reserve*$HOST_A*" 'reservation_changed*clear*'
	assert_disk_access trs1 rw
	run_on_server 'remove_export vol; add_export vol shared=1'
	assert_reservation 'none 3'
}

run_tests
