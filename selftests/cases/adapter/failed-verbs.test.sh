#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# An adapter that cannot stop a queue pair, or that hangs in a control verb.
# stages: 6.12 debug
# needs: --cpus 2 --rdma strict:mlx5

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

HANG_MS=55000

# The device warns if it still has a buffer that trs has unmapped.
test_a_failed_drain_keeps_the_buffers_of_bulk_io() {
	require_strict_device
	export_and_map nr_poll_queues=1
	use_round_robin
	run_on_both control_device 0 fail_verbs modify_qp_error
	start_load trs0 8 4K 256K
	cut_link 0
	wait_for_disconnected "$P0"
	kernel_log_matches '*r0: cannot drain queue pair*' || fail "the client's drain did not fail"
	run_on_server "kernel_log_matches '*r0: cannot drain queue pair*'"
	restore_link 0
	wait_for_connected "$P0"
	wait_for_path_writes "$P0"
	stop_load
	assert_counter "$P0" failovers '> 0'
}

# Without its read responses, the server's transfers keep their MRs.
test_a_failed_drain_keeps_the_transfers_of_a_server() {
	require_strict_device
	export_and_map
	use_round_robin
	run_on_server "control_device 0 fail_verbs modify_qp_error
		drop_input responses iif eth0 meta length '>' 1500"
	trs-io /dev/trs0 write 0 4M A
	run_on_server "kernel_log_matches '*r0: cannot drain queue pair*'"
	assert_backing_data vol 0 4M A
}

test_a_failed_drain_keeps_the_buffers_of_rtrs_requests() {
	require_strict_device
	[[ $LAB_KERNEL == 6.12 ]] || skip_case "needs mainline RNBD"
	start_rnbd_server
	map_export vol
	use_round_robin
	control_device 0 fail_verbs modify_qp_error
	start_load trs0 8 4K 64K
	write_attribute "$P0/reconnect" 1
	kernel_log_matches '*r0: cannot drain queue pair*' || fail "the drain did not fail"
	wait_for_path_writes "$P0"
	stop_load
}

# disconnect_on_server PATH...: the client then reconnects by itself.
disconnect_on_server() {
	run_on_server "for path in $*; do write_attribute $SERVER/s/paths/\$path/disconnect 1; done"
}

assert_path_1_reconnects() {
	disconnect_on_server "$PATH1"
	assert_duration 3 "the other adapter's reconnect" \
		wait_until 3 counter_satisfies "$P1" reconnects '== 1'
	verify_io
}

has_sleeping_verbs() { read_device 0 sleeping_verbs; ((VALUE >= $1)); }

# assert_client_hang_is_isolated VERB: with more paths than a session connects at once.
assert_client_hang_is_isolated() {
	require_strict_device
	export_test_disk vol
	add_addresses 9
	map_export vol nr_queues=1 "path=$PATH1" "${MANY_PATHS[@]/#/path=}"
	wait_for_connected "$SESSION"/paths/*
	control_device 0 delay_verbs "$1"
	control_device 0 delay_ms $HANG_MS
	disconnect_on_server "${MANY_PATHS[@]}"
	wait_until 5 has_sleeping_verbs 1
	assert_path_1_reconnects
	wait_until 5 has_sleeping_verbs 8
	control_device 0 delay_ms 0
	wait_for_connected "$SESSION"/paths/*
}

test_a_client_that_hangs_in_alloc_pd_reconnects_on_another_adapter() {
	assert_client_hang_is_isolated alloc_pd
}

test_a_client_that_hangs_in_modify_qp_reconnects_on_another_adapter() {
	assert_client_hang_is_isolated modify_qp
}

test_a_server_that_hangs_accepts_on_another_adapter() {
	require_strict_device
	export_and_map nr_queues=1
	run_on_server control_device 0 delay_ms $HANG_MS
	write_attribute "$P0/disconnect" 1
	try_write "$P0/reconnect" 1 2>/dev/null &
	wait_until 10 counter_satisfies "$P0" reconnect_failures '>= 1'
	assert_path_1_reconnects

	# Only the old link and one attempt wait for the adapter, and hold memory.
	wait_until 10 counter_satisfies "$P0" reconnect_failures '>= 4'
	assert_attribute "$P0/last_error" '*still accepting an earlier attempt*'
	run_on_server "assert_attribute $STRICT/r0/sleeping_verbs 2; control_device 0 delay_ms 0"
	wait_for_connected "$P0"
}

run_tests
