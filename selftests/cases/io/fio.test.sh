#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# fio verifies what it wrote, and the backing disk holds the same bytes.
# stages: 6.12 6.1 tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

verify_with_fio() {
	fio --filename=/dev/trs0 --direct=1 --rw=randwrite --verify=crc32c --verify_fatal=1 \
		--verify_state_save=0 --disable_lat=1 --clocksource=clock_gettime --minimal "$@" \
		>"$SCRATCH/fio" || fail "fio failed: $(<"$SCRATCH/fio")"
}

test_sizes_from_512_bytes_to_4_mib() {
	export_and_map
	use_round_robin
	verify_with_fio --ioengine=libaio --iomem_align=512 \
		--name=small --iodepth=32 --bsrange=512-20k --size=1M \
		--name=medium --iodepth=8 --bsrange=512-1M --offset=1M --size=7M \
		--name=large --iodepth=2 --bs=4M --offset=8M --size=8M
	assert_same_data /dev/trs0 /dev/test-vol 16M
}

test_polled_io() {
	export_and_map nr_poll_queues=1 "path=$PATH0"
	assert_attribute "$SESSION/nr_poll_queues" 1
	assert_attribute /sys/block/trs0/queue/io_poll 1
	verify_io
	assert_attribute "$P0/stats/polled" 0
	verify_with_fio --ioengine=io_uring --hipri=1 --iodepth=16 \
		--name=small --bs=4k --size=256k --name=large --bs=128k --offset=256k --size=512k
	assert_counter "$P0" polled '>= 2 * (64 + 4)'
	assert_same_data /dev/trs0 /dev/test-vol 768K
	assert_no_path_failure "$P0"
}

run_tests
