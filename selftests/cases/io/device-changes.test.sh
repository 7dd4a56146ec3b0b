#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The backing device changes under a live export, or the server's host uses it too.
# stages: 6.12 6.1 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

QUEUE=/sys/block/trs0/queue

# map_through_dm DISK: vol is a device-mapper device over that test disk.
map_through_dm() {
	run_on_server "dmsetup create --noudevsync vol --table '0 32768 linear /dev/test-$1 0'
		add_cleanup 'remove_export vol; dmsetup remove --noudevsync vol'
		add_export vol device=/dev/dm-0"
	map_export vol
}

# reload_table TARGET...
reload_table() {
	run_on_server "dmsetup reload vol --table '0 32768 $*'; dmsetup resume --noudevsync vol"
}

test_a_read_only_device_rejects_writes() {
	export_test_disk vol
	map_as_host a
	trs-io /dev/trs0 write 0 4K A
	run_on_server blockdev --setro /dev/test-vol
	! trs-io /dev/trs0 write 0 4K B 2>/dev/null || fail "a write succeeded"
	wait_until 3 attribute_matches /sys/block/trs0/ro 1
	assert_attribute "$DISK/reason" '*read-only*'
	run_on_server assert_attribute "$EXPORTS/vol/state" read-only
	assert_host_map_fails EROFS read-only b access_mode=migration
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	trs-io /dev/trs0 check 0 4K A
	run_on_server blockdev --setrw /dev/test-vol
	wait_until 3 attribute_matches /sys/block/trs0/ro 0
	assert_attribute "$DISK/reason" ''
	verify_io
}

test_another_sector_size_is_a_different_disk() {
	run_on_server 'make_disk small 16 512; make_disk large 16 4096'
	map_through_dm small
	reload_table linear /dev/test-large 0
	assert_errno EIO trs-io /dev/trs0 write 512 512 A
	assert_disk_error trs0 identity_changed
}

test_the_limits_follow_the_device() {
	run_on_server 'make_disk vol 16; modprobe brd rd_nr=1 rd_size=16384; add_cleanup rmmod brd'
	map_through_dm vol
	assert_attribute $QUEUE/write_zeroes_max_bytes $((16 << 20))
	reload_table linear /dev/ram0 0
	wait_until 3 attribute_matches $QUEUE/write_zeroes_max_bytes 0
	assert_attribute $QUEUE/optimal_io_size 0
	trs-io /dev/trs0 write 0 64K A zero 0 32K check 0 32K 0 check 32K 32K A
	reload_table linear /dev/test-vol 0
	wait_until 3 attribute_matches $QUEUE/write_zeroes_max_bytes $((16 << 20))
	assert_attribute $QUEUE/optimal_io_size 131072
	assert_attribute $QUEUE/read_ahead_kb 1024
}

test_a_disk_without_a_cache_stays_durable_when_its_device_gains_one() {
	run_on_server 'make_disk uncached 64 512 0; make_disk cached
		add_export vol device=/dev/test-uncached'
	map_export vol
	run_on_server 'remove_export vol; add_export vol device=/dev/test-cached'
	trs-io /dev/trs0 write 0 64K A zero 0 8K erase 8K 8K discard 16K 8K
	run_on_server assert_disk_log cached 'write 0 65536 fua *' 'zero 0 8192 *'$'\n''flush *' \
		'erase 8192 8192 - +([0-9/])'$'\n''flush +([^e])'$'\n''discard *'$'\n''flush *'
}

test_the_page_cache_of_the_server_is_coherent() {
	export_and_map
	trs-io /dev/trs0 write 0 64K A
	run_on_server trs-io /dev/test-vol buffered check 0 64K A
	trs-io /dev/trs0 write 20K 4K B write 4608 512 B zero 32K 8K
	run_on_server trs-io /dev/test-vol buffered check 20K 4K B check 4608 512 B check 32K 8K 0

	echo "an older dirty page is not written over the client's data"
	run_on_server trs-io /dev/test-vol buffered write 1M 8K C
	trs-io /dev/trs0 write 1M 512 D check 1028K 4K C
	run_on_server trs-io /dev/test-vol buffered flush check 1M 512 D
	trs-io /dev/trs0 check 1M 512 D
}

test_the_page_cache_of_the_whole_disk_is_coherent() {
	run_on_server "load_module loop; truncate -s 16M $SCRATCH/image
		losetup --partscan /dev/loop0 $SCRATCH/image
		add_cleanup 'remove_export vol; losetup --detach /dev/loop0; rm $SCRATCH/image'
		addpart /dev/loop0 1 2048 16384
		add_export vol device=/dev/loop0p1
		trs-io /dev/loop0 buffered check 1M 64K 0"
	map_export vol
	echo written | dd of=/dev/trs0 bs=512 oflag=direct conv=sync status=none
	[[ $(on_server 'dd if=/dev/loop0 bs=8 skip=131072 count=1 status=none') == written ]] ||
		fail "wrong data in the page cache of the whole disk"
}

run_tests
