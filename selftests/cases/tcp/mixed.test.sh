#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sessions with RDMA and TCP paths: standby, fallback and priorities.
# stages: 6.12 6.1 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

MAX_STALL_MS=700

require_roce() { [[ $LAB_RDMA == rxe ]] || skip_case "needs RoCE"; }

# map_mixed PATH...: returns when all are up.
map_mixed() {
	require_roce
	export_test_disk vol tcp=1
	map_export vol "${@/#/path=}"
	wait_for_connected "${@/#/$SESSION/paths/}"
}

cut_roce() { run_on_both drop_input roce udp dport 4791; }
restore_roce() { run_on_both accept_input roce; }

# assert_carries_load PATH UNUSED-PATH: the first completes writes, and the second none meanwhile.
# A busy host can make any path quiet for a moment, so one of several intervals is enough.
assert_carries_load() { wait_until 10 is_only_path_in_use "$@"; }

is_only_path_in_use() {
	local writes unused_writes

	read_counter "$2" writes
	unused_writes=$VALUE
	read_counter "$1" writes
	writes=$VALUE
	sleep_seconds 0.5
	counter_satisfies "$1" writes "> $writes + 10" &&
		counter_satisfies "$2" writes "== $unused_writes"
}

test_tcp_stands_by_takes_over_and_hands_back() {
	map_mixed "$TCP_PATH0" "$PATH0" "$PATH1"
	assert_attribute "$P0/transport" rdma
	assert_attribute "$P0/priority" 50
	assert_attribute "$TCP_P0/transport" tcp
	assert_attribute "$TCP_P0/priority" 10
	assert_attribute "$TCP_P0/src_addr" "tcp:${CLIENT_IP4[0]}"
	run_on_server "assert_attribute $SERVER/s/paths/$PATH0/transport rdma
		assert_attribute $SERVER/s/paths/$TCP_PATH0/transport tcp"
	start_load trs0 4 4K 16K
	assert_carries_load "$P0" "$TCP_P0"
	wait_until 5 attribute_matches "$TCP_P0/health" standby

	cut_roce
	wait_for_disconnected "$P0" "$P1"
	wait_for_path_writes "$TCP_P0"
	assert_attribute "$TCP_P0/health" ok
	assert_counter "$TCP_P0" fences '> 0'
	stop_load
	assert_true "$STALL <= $MAX_STALL_MS * $TIMEOUT_SCALE" "the stall of the fallback"

	start_load trs0 4 4K 16K
	restore_roce
	wait_for_connected "$P0" "$P1"
	assert_carries_load "$P0" "$TCP_P0"
	stop_load
	assert_no_path_failure "$TCP_P0"
}

# The RDMA paths have no I/O that would reveal the fault, and must not be tried one after another.
test_the_first_write_after_an_idle_fault_falls_back_in_time() {
	map_mixed "$PATH0" "$PATH1" "$TCP_PATH0"
	cut_roce
	start_load trs0 1 4K 4K
	stop_load
	assert_true "$STALL <= $MAX_STALL_MS * $TIMEOUT_SCALE" "the stall of the fallback"
}

test_tcp_takes_over_from_a_benched_path() {
	local n

	map_mixed "$PATH0" "$TCP_PATH0"
	start_load trs0 2 4K 4K
	for n in {1..4}; do
		run_on_server write_attribute "$SERVER/s/paths/$PATH0/disconnect" 1
		wait_until 10 counter_satisfies "$P0" reconnects ">= $n"
	done
	assert_attribute "$P0/health" benched
	assert_carries_load "$TCP_P0" "$P0"
	assert_carries_load "$P0" "$TCP_P0"
	stop_load
}

test_priorities_apply_under_every_policy() {
	local policy

	map_mixed "$PATH0" "$TCP_PATH0"
	start_load trs0 4 4K 16K
	for policy in min-inflight min-latency round-robin; do
		write_attribute "$SESSION/mpath_policy" "$policy"
		write_attribute "$TCP_P0/priority" 51
		assert_carries_load "$TCP_P0" "$P0"
		write_attribute "$TCP_P0/priority" 49
		assert_carries_load "$P0" "$TCP_P0"
	done
	write_attribute "$TCP_P0/priority" 50
	wait_for_path_writes "$TCP_P0" "$P0"
	stop_load
}

test_a_path_is_slow_only_against_its_transport_and_priority() {
	delay_link 1 20ms
	map_mixed "$PATH0" "$PATH1" "$TCP_PATH1"
	write_attribute "$TCP_P1/priority" 50
	use_round_robin
	start_load trs0 2 4K 4K
	wait_until 10 attribute_matches "$P1/health" slow
	assert_stable 1 attribute_matches "$TCP_P1/health" '!(slow)'
	write_attribute "$P1/priority" 60
	assert_stable 2 attribute_matches "$P1/health" '!(slow)'
	stop_load
}

test_a_standby_path_is_monitored() {
	map_mixed "$PATH0" "$TCP_PATH1"
	cut_link 1
	wait_until 5 attribute_matches "$TCP_P1/last_error" 'no activity for*'
	restore_link 1
	wait_until 15 attribute_matches "$TCP_P1/health" standby
	assert_no_path_failure "$P0"
}

test_a_map_and_an_unmap_use_tcp_while_rdma_is_down() {
	map_mixed "$PATH0" "$TCP_PATH0"
	run_on_server add_export other tcp=1
	cut_roce
	write_attribute "$MAP" sessname=s device_path=other
	verify_io trs1
	unmap_disk trs1
	run_on_server assert_attribute "$EXPORTS/other/clients" ''
}

test_an_rnbd_server_stops_the_tcp_paths() {
	start_rnbd_server
	map_export vol "path=$TCP_PATH0" "path=$PATH0"
	assert_attribute "$SESSION/dialect" rtrs
	wait_until 5 attribute_matches "$TCP_P0/health" stopped
	assert_attribute "$TCP_P0/last_error" '*rtrs*needs RDMA'
	assert_write_fails EXDEV 'needs RDMA' "$SESSION/add_path" "$TCP_PATH1"
	verify_io
	assert_no_path_failure "$P0"
}

run_tests
