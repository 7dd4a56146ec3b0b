#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Every block operation reaches the backing device, whose limits the disk follows.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

QUEUE=/sys/block/trs0/queue

test_flush_and_fua() {
	export_and_map
	assert_attribute $QUEUE/write_cache 'write back'
	assert_attribute $QUEUE/fua 1
	trs-io /dev/trs0 write 0 4K A
	run_on_server "assert_disk_log vol 'write 0 4096 - *'; [[ \$VALUE != *flush* ]]"
	trs-io /dev/trs0 flush
	run_on_server assert_disk_log vol 'flush *'
	trs-io /dev/trs0 fua 4K 4K A fua 8K 128K A
	run_on_server assert_disk_log vol 'write 4096 4096 fua *' 'write 8192 131072 fua *'
	assert_backing_data vol 0 136K A
}

test_a_flush_waits_for_the_device() {
	export_and_map
	trs-io /dev/trs0 write 0 4K A
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 flush &
	run_on_server wait_for_held_bio vol
	is_running "$!"
	run_on_server control_disk vol release 1
	wait_for_job 5 "$!"
	assert_backing_data vol 0 4K A
}

test_discard_erase_and_zeroes() {
	export_and_map
	trs-io /dev/trs0 write 0 576K A \
		discard 64K 64K erase 192K 64K zero 320K 64K punch 448K 64K
	run_on_server assert_disk_log vol 'discard 65536 65536 *' 'erase 196608 65536 *' \
		'zero 327680 65536 *' 'punch 458752 65536 *'
	on_server trs-io /dev/test-vol check 0 64K A check 64K 64K 0 check 128K 64K A \
		check 192K 64K 0 check 256K 64K A check 320K 64K 0 check 384K 64K A \
		check 448K 64K 0 check 512K 64K A
	trs-io /dev/trs0 zero 0 64M check 0 576K 0
}

test_io_priority() {
	export_and_map
	trs-io /dev/trs0 priority 1 2 write 4K 4K A priority 2 7 write 8K 128K A \
		priority 3 0 check 4K 132K A
	run_on_server assert_disk_log vol 'write 4096 4096 - 1/2' 'write 8192 131072 - 2/7' \
		'read 4096 * - 3/0'
}

test_limits_of_a_4096_byte_disk() {
	local limit

	run_on_server 'make_disk vol 48 4096 0; add_export vol'
	map_export vol
	assert_attribute /sys/block/trs0/size $((48 * 2048))
	for limit in logical_block_size=4096 physical_block_size=4096 minimum_io_size=16384 \
		optimal_io_size=131072 discard_granularity=8192 discard_max_bytes=$((64 << 20)) \
		write_zeroes_max_bytes=$((16 << 20)) rotational=0 'write_cache=write through' \
		fua=0 read_ahead_kb=1024; do
		assert_attribute "$QUEUE/${limit%=*}" "${limit#*=}"
	done
	assert_errno EINVAL trs-io /dev/trs0 write 512 512 A
	verify_io
	trs-io /dev/trs0 write 49148K 4K B flush check 49148K 4K B
	assert_backing_data vol 49148K 4K B
	blkdiscard --zeroout --offset 8M --length 64K /dev/trs0
	on_server trs-io /dev/test-vol check 8M 64K 0 check 8256K 68K W
	! trs-io /dev/trs0 write 48M 4K B 2>/dev/null || fail "a write past the end succeeded"
}

test_operations_that_the_device_lacks() {
	run_on_server 'modprobe brd rd_nr=1 rd_size=16384; add_cleanup rmmod brd
		add_export vol device=/dev/ram0
		add_cleanup remove_export vol'
	map_export vol
	trs-io /dev/trs0 write 0 64K A
	assert_errno EOPNOTSUPP trs-io /dev/trs0 erase 0 64K
	assert_attribute $QUEUE/write_zeroes_max_bytes 0
	trs-io /dev/trs0 zero 0 32K
	on_server trs-io /dev/ram0 check 0 32K 0 check 32K 32K A
}

test_a_disk_of_many_terabytes() {
	run_on_server "make_disk vol $((16 << 20)); add_export vol"
	map_export vol
	trs-io /dev/trs0 write 16777215M 1M A check 16777215M 1M A
	on_server trs-io /dev/test-vol check 16777215M 1M A check 4095M 1M 0
}

test_many_disks_share_a_session() {
	local n jobs=() letters=({A..L}) script=

	run_on_server add_exports vol{0..11}
	for n in {0..11}; do
		map_export "vol$n"
		assert_attribute "/sys/block/trs$n/trs/mapping_path" "vol$n"
		assert_attribute "/sys/block/trs$n/trs/session" s
	done
	for n in {0..11}; do
		trs-io "/dev/trs$n" step 4K write 0 16K "${letters[n]}" check 0 16K \
			"${letters[n]}" &
		jobs+=("$!")
		script+="trs-io /dev/test-vol$n check 0 16K ${letters[n]};"
	done
	for n in "${jobs[@]}"; do wait "$n"; done
	run_on_server "$script"
	unmap_disk trs3
	unmap_disk trs7
	map_export vol7
	assert_attribute /sys/block/trs3/trs/mapping_path vol7
	trs-io /dev/trs3 check 0 16K H
}

run_tests
