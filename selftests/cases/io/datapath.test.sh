#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# I/O of every size and alignment transfers correct data, inline or by RDMA as intended.
# stages: 6.12 6.1 debug variants tcp debug-tcp strict

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

SIZES=(512 1536 4096 4608 8192 16384 16896 32768 66048 123392 524288 1049088)

# check_sizes PATTERN PREFIX-COMMAND...: one I/O of each size, side by side on the disk.
check_sizes() {
	build_size_commands "$1" "${SIZES[@]}"
	trs-io /dev/trs0 "${@:2}" "${SIZE_COMMANDS[@]}"
	on_server trs-io /dev/test-vol check 0 "$SIZES_END" "$1" check "$SIZES_END" 4K 0
}

# A retry would mask a bug, so the path must never fail. A single path has the longest timeout.
test_every_size_and_alignment() {
	export_and_map "path=$PATH0"
	check_sizes A
	# Splitting is the block layer's work, and the debug kernel is slow.
	((TIMEOUT_SCALE > 1)) || trs-io /dev/trs0 write 16M 4M A check 16M 4M A
	check_sizes B shift 512
	trs-io /dev/trs0 scatter shift 3584 write 0 4K C write 4K 16K C write 20K 200K C \
		check 0 2K C check 2K 14K C check 16K 204K C
	assert_backing_data vol 0 220K C
	assert_no_path_failure "$P0"
}

test_deep_queue_of_mixed_io() {
	export_and_map
	use_round_robin
	start_load trs0 32 512 32K
	wait_until 20 has_completed_writes 100
	wait_for_path_writes "$P0" "$P1"
	stop_load
	start_load trs0 8 64K 128K
	stop_load
	assert_counter "$P0" errors '== 0'
	assert_counter "$P1" errors '== 0'
}

test_small_io_is_inline_and_large_io_is_registered() {
	local expected_kib=1024

	# An MR of 128 pages covers 127 at any alignment.
	[[ ${LAB_PROFILE-} != cxgb4 ]] || expected_kib=508
	require_rdma
	export_and_map "path=$PATH0"
	trs-io /dev/trs0 step 4K write 0 64K A check 0 64K A
	assert_counter "$P0" registrations '== 0'
	trs-io /dev/trs0 write 1M 1M B check 1M 1M B
	assert_counter "$P0" registrations '>= 2'
	assert_attribute /sys/block/trs0/queue/max_hw_sectors_kb "$expected_kib"
	on_server trs-io /dev/test-vol check 0 64K A check 1M 1M B
}

test_a_single_large_write_is_not_split() {
	export_and_map "path=$PATH0"
	trs-io /dev/trs0 shift 512 fua 1M 128K A
	run_on_server assert_disk_log vol 'write 1048576 131072 fua *'
	assert_backing_data vol 1M 128K A
	# With fewer gather entries, which every strict profile has, it is fetched.
	if [[ $LAB_RDMA == rxe && ! ${LAB_PROFILE-} ]] &&
		attribute_matches /sys/module/trs_transport/parameters/max_send_sge 32; then
		assert_counter "$P0" registrations '== 0'
	fi
}

test_inline_limits_of_0() {
	local file

	require_rdma
	export_test_disk vol
	for file in /sys/module/trs_transport/parameters/inline_{read,write}_max; do
		write_attribute "$file" 0
	done
	map_export vol "path=$PATH0"
	trs-io /dev/trs0 step 512 write 0 4K A check 0 4K A
	assert_counter "$P0" registrations '>= 16'
	assert_backing_data vol 0 4K A
}

run_tests
