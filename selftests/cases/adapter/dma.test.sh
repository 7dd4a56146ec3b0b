#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# DMA through swiotlb: every request completes and no link fails, even if the pool is full.
# stages: 6.12 debug
# needs: --rdma strict:mlx5 --append swiotlb=force

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

HUGE_PAGES=/sys/kernel/mm/transparent_hugepage/enabled

# set_huge_pages always|never
set_huge_pages() {
	if [[ -e $HUGE_PAGES ]]; then
		add_cleanup write_attribute $HUGE_PAGES always
		write_attribute $HUGE_PAGES "$1"
	elif [[ $1 == always ]]; then
		skip_case "needs transparent huge pages"
	fi
}

# read_named_value FILE NAME: sets VALUE from a line "NAME VALUE".
read_named_value() {
	read_attribute "$1"
	[[ $'\n'$VALUE =~ $'\n'$2\ ([0-9a-fx]+) ]] || fail "no $2 in $1"
	VALUE=${BASH_REMATCH[1]}
}

# read_mapped_kb: sets VALUE to what the server has mapped for link 0.
read_mapped_kb() { VALUE=$(($(on_server cat "$STRICT/r0/mapped_bytes") / 1024)); }

assert_no_retry() {
	assert_no_path_failure "$P0"
	assert_counter "$P0" retries '== 0'
}

# A failed link would be retried without end, so the I/O has a timeout.
# run_io SECONDS TRS-IO-ARGUMENT...
run_io() {
	trs-io "${@:2}" &
	wait_for_job "$1" "$!"
}

verify_huge_pages() {
	local count

	set_huge_pages always
	read_named_value /proc/vmstat thp_fault_alloc
	count=$VALUE
	run_io 15 /dev/trs0 write 0 1M A check 0 1M A shift 512 write 1M 1M B check 1M 1M B
	read_named_value /proc/vmstat thp_fault_alloc
	assert_true "$VALUE > $count" "huge pages that were allocated"
	on_server trs-io /dev/test-vol check 0 1M A check 1M 1M B
}

# The sizes give a partial first page, a partial last page, or both.
verify_partial_pages() {
	set_huge_pages never
	run_io 15 /dev/trs0 write 0 262656 A check 0 262656 A \
		shift 3584 write 1M 262656 B check 1M 262656 B \
		shift 512 write 2M 1M C check 2M 1M C check 2M 40K C
	on_server trs-io /dev/test-vol check 0 262656 A check 262656 4K 0 check 1M 262656 B \
		check 2M 1M C
}

# verify_io_with_full_pool: a bulk write and read complete in smaller parts.
verify_io_with_full_pool() {
	run_io 15 /dev/trs0 write 0 4K A shift 512 fua 4K 256K A check 0 260K A
	assert_no_path_failure "$P0"
	assert_counter "$P0" retries '> 0'
	assert_backing_data vol 0 260K A
}

map_with_rnbd() {
	run_on_server add_export vol rnbd=1
	load_module rnbd_client
	add_cleanup modprobe -r rnbd-client
	write_attribute /sys/class/rnbd-client/ctl/map_device sessname=r "path=${PATH0/@/,}" \
		device_path=vol
}

assert_no_dma_with_irqs_off() {
	local file

	for file in irqs_off_{maps,unmaps,syncs}; do assert_attribute "$STRICT/r0/$file" 0; done
}

test_segments_above_the_mapping_limit() {
	require_strict_device
	export_and_map "path=$PATH0"
	verify_huge_pages
	assert_no_retry
}

test_scattered_buffers_with_partial_pages() {
	require_strict_device
	export_and_map "path=$PATH0"
	verify_partial_pages
	assert_no_retry
}

# The server pads the last segment of these writes to a page, and registers them.
test_padding_on_the_server_is_not_transferred() {
	require_strict_device
	export_and_map "path=$PATH0"
	set_huge_pages never
	run_io 30 /dev/trs0 step 262656 write 0 $((12 * 262656)) A
	assert_no_retry
	on_server trs-io /dev/test-vol check 0 $((12 * 262656)) A check $((12 * 262656)) 4K 0
}

test_a_full_pool_on_the_client() {
	require_strict_device
	export_and_map "path=$PATH0"
	limit_swiotlb 0
	verify_io_with_full_pool
	start_load trs0 8 512 64K
	stop_load
	assert_no_path_failure "$P0"
}

test_a_full_pool_on_the_server() {
	require_strict_device
	export_and_map "path=$PATH0"
	run_on_server limit_swiotlb 0
	verify_io_with_full_pool
	start_load trs0 8 512 64K
	stop_load
	assert_no_path_failure "$P0"
}

test_standing_mappings_of_a_native_path() {
	local before_kb limit_kb

	require_strict_device
	read_mapped_kb
	before_kb=$VALUE
	export_and_map "path=$PATH0" nr_queues=4
	read_mapped_kb
	echo "an idle path maps $((VALUE - before_kb)) KiB on the server"
	assert_true "$VALUE - $before_kb <= 1024" "KiB that an idle path maps"
	limit_kb=$((VALUE - before_kb))
	read_named_value /sys/class/infiniband/r0/trs_limits queue_pair_mapped_kb
	assert_true "4 * $VALUE == $limit_kb" "queue_pair_mapped_kb of 4 queue pairs"
}

test_an_rnbd_client_maps_an_eighth_of_the_pool() {
	local before_kb

	require_strict_device
	read_mapped_kb
	before_kb=$VALUE
	map_with_rnbd
	read_mapped_kb
	echo "an RNBD client's path maps $((VALUE - before_kb)) KiB on the server"
	assert_true "$VALUE - $before_kb <= 8192 + 256" "KiB that the path maps"
	run_io 15 /dev/rnbd0 write 0 1M A check 0 1M A
	assert_backing_data vol 0 1M A
	run_on_server "$(declare -f assert_no_dma_with_irqs_off); assert_no_dma_with_irqs_off"
}

test_a_read_of_an_rnbd_client_waits_for_the_pool() {
	local reader

	require_strict_device
	map_with_rnbd
	trs-io /dev/rnbd0 write 0 32K A
	run_on_server limit_swiotlb 0
	trs-io /dev/rnbd0 check 0 32K A &
	reader=$!
	assert_stable 1 is_running "$reader"
	run_io 5 /dev/rnbd0 write 32K 32K B
	run_on_server release_swiotlb
	wait_for_job 5 "$reader"
}

# The server's virtio disk completes bios in its interrupt handler.
test_no_dma_mapping_with_interrupts_off() {
	require_strict_device
	export_test_disk vol "device=$LAB_DATA_DISK"
	map_export vol "path=$PATH0"
	run_io 15 /dev/trs0 write 0 1M A write 1M 128K A step 4K write 2M 16K B check 2M 16K B \
		step 1M check 0 1152K A
	start_load trs0 8 512 128K
	stop_load "$LAB_DATA_DISK"
	run_on_both "$(declare -f assert_no_dma_with_irqs_off); assert_no_dma_with_irqs_off"
}

test_the_limits_file() {
	local pair

	require_strict_device
	load_module trs_client
	replace_device 1 cxgb4
	for pair in max_send_sge=17 max_sge_rd=1 max_mr_pages=128 max_mapping_size=262144 \
		comp_vectors=16 send_sge=17 read_sge=1 mr_page_size=4096 message_size=32768 \
		client_max_io=520192 server_max_io=524288 rnbd_server_max_io=61440 bounces=1; do
		read_named_value /sys/class/infiniband/r1/trs_limits "${pair%=*}"
		assert_true "$VALUE == ${pair#*=}" "${pair%=*}"
	done
	replace_device 1 cxgb4 0 1
	assert_attribute /sys/class/infiniband/r1/trs_limits '*client_error max_mr_pages covers*'
	run_on_server add_export vol
	assert_write_fails EOPNOTSUPP 'r1 is unusable: max_mr_pages' "$MAP" sessname=s \
		device_path=vol "path=$PATH1"
}

run_tests
