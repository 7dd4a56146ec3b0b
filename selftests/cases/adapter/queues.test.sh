#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The default number of queues, and their completion vectors.
# stages: 6.12
# needs: --cpus 6 --rdma strict:mlx5

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

LIMIT=/sys/module/trs_transport/parameters/memory_limit_mb

require_six_cpus() {
	require_strict_device
	[[ -d /sys/devices/system/cpu/cpu5 ]] || skip_case "needs six CPUs"
}

# assert_queue_pairs LINK COUNT: on the client, not counting polled ones.
assert_queue_pairs() {
	local count

	count=$(grep -c softirq "$STRICT/r$1/cq_vectors")
	assert_true "$count == $2" "the queue pairs of link $1"
}

verify_io_on_each_cpu() {
	local cpu

	for cpu in 0 1 2 3 4 5; do
		taskset -c $cpu trs-io /dev/trs0 step 4K write "${cpu}M" 16K A check "${cpu}M" 16K A
	done
}

test_each_cpu_gets_a_queue_and_each_queue_a_vector() {
	require_six_cpus
	run_on_server add_exports vol other
	map_export vol
	map_export other sessname=other
	assert_attribute "$SESSION/nr_queues" 6
	assert_queue_pairs 0 12
	run_on_both "[[ ! \$(grep -hv direct $STRICT/r[01]/cq_vectors | grep -v '^0 ' | sort | uniq -d) ]]"
	verify_io_on_each_cpu
}

test_the_default_follows_the_vectors_of_the_device() {
	require_six_cpus
	replace_device 0 mlx5 5
	export_test_disk vol
	map_export vol "path=$PATH0" nr_poll_queues=1
	assert_attribute "$SESSION/nr_queues" 5
	assert_queue_pairs 0 5
	verify_io_on_each_cpu
}

# 8 MiB has room for a path of 5 queue pairs, and for no optional one.
test_a_server_with_little_memory_admits_the_default() {
	require_six_cpus
	export_test_disk vol
	run_on_server write_attribute $LIMIT 8
	map_export vol "path=$PATH0" nr_poll_queues=1
	assert_attribute "$SESSION/nr_queues" 4
	assert_no_path_failure "$P0"
	verify_io_on_each_cpu
}

test_queues_share_the_queue_pairs_of_a_smaller_link() {
	require_six_cpus
	export_test_disk vol
	map_export vol "path=$PATH0" nr_poll_queues=1
	assert_attribute "$SESSION/nr_queues" 6
	write_attribute $LIMIT 8
	write_attribute "$P0/reconnect" 1
	assert_queue_pairs 0 4
	verify_io_on_each_cpu
	start_load trs0 12 4K 64K
	stop_load
	fio --name=polled --filename=/dev/trs0 --ioengine=io_uring --hipri --direct=1 --rw=randwrite \
		--size=256K --verify=crc32c --verify_state_save=0 --output=/dev/null
	assert_counter "$P0" polled '> 0'
	assert_counter "$P0" reconnects '== 1'
}

test_a_session_over_tcp_gets_a_queue_for_each_cpu() {
	require_six_cpus
	export_test_disk vol tcp=1
	map_export vol "path=$TCP_PATH0"
	assert_attribute "$SESSION/nr_queues" 6
	verify_io_on_each_cpu
}

run_tests
