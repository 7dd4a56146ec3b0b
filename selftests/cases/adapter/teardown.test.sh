#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Failover and connects with many queue pairs and slow control verbs.
# stages: 6.12
# needs: --cpus 2 --rdma strict:mlx5

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

MAX_STALL_MS=$((500 * TIMEOUT_SCALE))

delay_all_verbs() { run_on_both "control_device 0 delay_ms $1; control_device 1 delay_ms $1"; }

# assert_failover_is_fast QUEUE-COUNT VERB-DELAY-MS
assert_failover_is_fast() {
	require_strict_device
	export_test_disk vol
	# Every read then has an MR, and the pools grow during the failover.
	write_attribute /sys/module/trs_transport/parameters/inline_read_max 0
	map_export vol "nr_queues=$1 nr_poll_queues=$1"
	use_round_robin
	delay_all_verbs "$2"
	start_load trs0 4 4K 4K
	cut_link 0
	wait_for_disconnected "$P0"
	wait_for_load_progress
	assert_counter "$P0" failovers '> 0'
	stop_load
	assert_true "$STALL <= $MAX_STALL_MS" "the longest I/O latency"
	assert_no_path_failure "$P1"
}

test_failover_with_16_queue_pairs() { assert_failover_is_fast 8 0; }
test_failover_with_16_queue_pairs_and_slow_verbs() { assert_failover_is_fast 8 100; }
test_failover_with_64_queue_pairs_and_slow_verbs() { assert_failover_is_fast 32 100; }

# Its writes wait until the server has closed the path by itself.
test_reads_from_an_rnbd_server_fail_over_with_slow_verbs() {
	local reader

	require_strict_device
	start_rnbd_server
	map_export vol nr_queues=8 nr_poll_queues=8
	use_round_robin
	control_device 0 delay_ms 100
	trs-io /dev/trs0 step 4K check 0 16K 0 pause check 0 16K 0 &
	reader=$!
	wait_until 5 is_stopped "$reader"
	drop_input cut iif eth0
	start_clock
	kill -CONT "$reader"
	wait "$reader"
	read_clock
	echo "four reads took $ELAPSED ms"
	assert_true "$ELAPSED <= $MAX_STALL_MS" "the reads"
	assert_counter "$P0" failovers '> 0'
}

test_64_queue_pairs_connect_with_slow_verbs() {
	require_strict_device
	export_test_disk vol
	delay_all_verbs 100
	assert_duration 25 map map_export vol "path=$PATH0 nr_queues=32 nr_poll_queues=32"
	verify_io
	assert_no_path_failure "$P0"
}

# The accept takes longer than the timeout that the client derived from its last connect.
test_a_path_reconnects_to_a_server_that_has_become_slow() {
	require_strict_device
	export_test_disk vol
	map_export vol "path=$PATH0 nr_queues=1"
	run_on_server "control_device 0 delay_verbs create_qp
		control_device 0 delay_ms 2500
		write_attribute $SERVER/s/paths/$PATH0/disconnect 1"
	wait_until 12 counter_satisfies "$P0" reconnects '== 1'
	verify_io
}

run_tests
