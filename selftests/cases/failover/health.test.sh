#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Unreliable paths become marginal (health "benched"), and busy ones do not.
# stages: 6.12 6.1 tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# flap_path: the server closes path 0, and the client reconnects it.
flap_path() {
	read_counter "$P0" reconnects
	run_on_server write_attribute "$SERVER/s/paths/$PATH0/disconnect" 1
	wait_until 10 counter_satisfies "$P0" reconnects "> $VALUE"
	wait_for_connected "$P0"
}

flap_until_marginal() {
	local n

	for n in {1..5}; do
		flap_path
		! attribute_matches "$P0/health" benched || return 0
	done
	fail "health is not benched after $n failures"
}

# Sets ELAPSED.
measure_marginal_time() {
	local writes

	read_counter "$P0" writes
	writes=$VALUE
	assert_stable 1 counter_satisfies "$P0" writes "== $writes"
	assert_duration 10 "the backoff after its first second" \
		wait_until 10 attribute_matches "$P0/health" ok
}

test_a_flapping_path_backs_off_unless_it_is_the_last() {
	local first_ms

	export_and_map
	use_round_robin
	start_load trs0 2 4K 4K
	flap_until_marginal
	measure_marginal_time
	first_ms=$ELAPSED
	flap_path
	assert_attribute "$P0/health" benched
	measure_marginal_time
	assert_true "$ELAPSED > $first_ms + 1000" "the backoff grows"
	flap_path
	assert_attribute "$P0/health" benched
	write_attribute "$P1/disconnect" 1
	assert_duration 1 "failover to the marginal path" wait_for_path_writes "$P0"
	stop_load
}

# Connects and heartbeats pass and data does not, as when a switch has too small an MTU.
test_a_path_that_loses_large_packets_stays_down() {
	export_and_map
	use_round_robin
	start_load trs0 4 4K 16K
	run_on_server drop_input lossy iif eth0 meta length '>' 2000
	wait_for_disconnected "$P0"
	assert_stable 2 attribute_matches "$P0/health" down
	stop_load
	assert_stall_bounded
	assert_no_path_failure "$P1"
}

test_each_session_has_its_own_heartbeat_timeout() {
	local other=$CLIENT/t

	run_on_server add_exports vol other
	map_export vol heartbeat_timeout_ms=5000
	map_export other sessname=t heartbeat_timeout_ms=4000
	write_attribute "$other/heartbeat_timeout_ms" $((150 * TIMEOUT_SCALE))
	assert_attribute "$SESSION/heartbeat_timeout_ms" 5000
	cut_link 0
	assert_duration 3 "the session with the short timeout" \
		wait_for_disconnected "$other/paths/$PATH0"
	assert_stable 1 attribute_matches "$P0/state" connected
	wait_for_disconnected "$P0"
}

test_random_packet_loss_loses_no_data() {
	export_and_map
	use_round_robin
	start_load
	run_on_both drop_input lossy iif eth0 numgen random mod 100 '<' 3
	run_on_both wait_until 10 has_dropped_packets lossy
	assert_stable 2 is_running "$LOAD"
	stop_load
	assert_no_path_failure "$P1"
}

test_a_saturated_link_causes_no_failover() {
	run_on_both set_netem 0 rate 16mbit
	export_and_map
	use_round_robin
	start_load trs0 8 256K 256K
	assert_stable 2 is_running "$LOAD"
	kill "$LOAD"
	wait_for_job 20 "$LOAD"
	run_on_both reset_netem 0
	assert_same_data /dev/trs0 /dev/test-vol 2M
	assert_no_path_failure "$P0" "$P1"
}

test_busy_cpus_cause_no_failover() {
	# shellcheck disable=SC2016
	local busy_loops='for _ in 1 2 3 4; do (while :; do :; done) & add_cleanup kill "$!"; done'

	export_and_map
	use_round_robin
	start_load
	run_on_both "$busy_loops"
	assert_stable 3 is_running "$LOAD"
	run_on_both run_cleanups
	stop_load
	assert_no_path_failure "$P0" "$P1"
}

# Longer than the client waits for its last path.
test_a_slow_disk_causes_no_failover() {
	export_and_map
	use_round_robin
	write_attribute "$SESSION/no_path_timeout" 1
	start_load
	run_on_server control_disk vol hold 1000
	assert_stable 6 is_running "$LOAD"
	run_on_server control_disk vol release 1
	stop_load
	assert_true "$STALL >= 6000" "the latency of the held I/O"
	assert_no_path_failure "$P0" "$P1"
}

run_tests
