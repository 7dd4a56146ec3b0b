#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Path selection policies, batching, and the path controls in sysfs.
# stages: 6.12 6.1 debug tcp debug-tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_policy_names() {
	local names name

	export_and_map
	assert_attribute "$SESSION/mpath_policy" 'min-inflight (MI: 1)'
	for names in 'round-robin RR 0' 'min-latency ML 2' 'min-inflight MI 1'; do
		read -ra names <<<"$names"
		for name in "${names[@]}" "${names[1],,}"; do
			write_attribute "$SESSION/mpath_policy" $(((names[2] + 1) % 3))
			write_attribute "$SESSION/mpath_policy" "$name"
			assert_attribute "$SESSION/mpath_policy" \
				"${names[0]} (${names[1]}: ${names[2]})"
		done
	done
}

# measure_share POLICY: sets SHARE to the percentage of writes that path 0 carries.
measure_share() {
	local path0_writes path1_writes

	write_attribute "$SESSION/mpath_policy" "$1"
	wait_for_load_progress
	write_attribute "$P0/stats/rdma" 1
	write_attribute "$P1/stats/rdma" 1
	has_completed_writes 0
	wait_until 20 has_completed_writes $((VALUE + 150))
	read -r _ _ path0_writes _ <"$P0/stats/rdma"
	read -r _ _ path1_writes _ <"$P1/stats/rdma"
	SHARE=$((100 * path0_writes / (path0_writes + path1_writes)))
	echo "$1 gives the slower path $SHARE% of $((path0_writes + path1_writes)) writes"
}

test_policies_with_a_slower_path() {
	delay_link 0 80ms
	export_and_map
	start_load trs0 4 4K 4K
	# Round-robin alternates per batch, so make each write its own batch.
	write_attribute "$SESSION/batch_window" 0
	measure_share round-robin
	write_attribute "$SESSION/batch_window" 1
	assert_true "$SHARE >= 30 && $SHARE <= 70" round-robin
	read_attribute "$P0/cur_latency"
	assert_true "${VALUE% ns} >= 40000000" "latency of the slower path"
	measure_share min-inflight
	assert_true "$SHARE <= 25" min-inflight
	measure_share min-latency
	assert_true "$SHARE <= 10" min-latency
	stop_load
}

test_small_io_shares_messages() {
	local io_count

	delay_link 0 $((10 * TIMEOUT_SCALE))ms
	export_and_map "path=$PATH0"
	assert_attribute "$SESSION/batch_window" 1
	start_load trs0 32 4K 4K
	wait_until 20 has_completed_writes 300
	stop_load
	read_counter "$P0" reads
	io_count=$VALUE
	read_counter "$P0" writes
	io_count=$((io_count + VALUE))
	assert_counter "$P0" messages_sent "< $io_count / 3"
	echo "$io_count I/Os in $VALUE messages"
	write_attribute "$SESSION/batch_window" 0
	start_load trs0 32 4K 4K
	stop_load
}

test_add_remove_disconnect_and_reconnect_under_load() {
	export_and_map "path=$PATH0"
	use_round_robin
	start_load
	assert_duration 5 add_path write_attribute "$SESSION/add_path" "$PATH1"
	assert_attribute "$P1/state" connected
	wait_for_path_writes "$P0" "$P1"

	assert_duration 1 disconnect write_attribute "$P0/disconnect" 1
	assert_attribute "$P0/health" stopped
	assert_stable 1 attribute_matches "$P0/state" disconnected
	wait_for_path_writes "$P1"
	assert_duration 5 reconnect write_attribute "$P0/reconnect" 1
	assert_attribute "$P0/state" connected
	wait_for_path_writes "$P0"
	write_attribute "$P0/reconnect" 1
	wait_for_path_writes "$P0"

	assert_duration 5 remove_path write_attribute "$P1/remove_path" 1
	file_is_absent "$P1"
	wait_for_path_writes "$P0"
	run_on_server "wait_until 5 file_is_absent \$SERVER/s/paths/$PATH1"
	stop_load
}

test_removing_a_healthy_path_drains_it() {
	export_and_map
	use_round_robin
	start_load
	write_attribute "$P1/remove_path" 1
	stop_load
	assert_counter "$P0" retries '== 0'
}

test_a_path_that_the_server_closes_reconnects() {
	export_and_map
	use_round_robin
	start_load
	run_on_server write_attribute "$SERVER/s/paths/$PATH0/disconnect" 1
	assert_duration 5 "reconnected" wait_until 5 counter_satisfies "$P0" reconnects '== 1'
	assert_attribute "$P0/last_error" '?*'
	wait_for_path_writes "$P0"
	stop_load
}

test_one_live_path_is_enough() {
	export_test_disk vol
	cut_link 0
	assert_duration 3 "map with a silent path" map_export vol "path=$PATH0" "path=$PATH1"
	assert_attribute "$P0/state" disconnected
	assert_attribute "$P0/health" down
	verify_io
	restore_link 0
	assert_duration 10 "the other path connected" wait_for_connected "$P0"
}

test_reconnects_can_be_limited() {
	export_and_map
	assert_attribute "$SESSION/max_reconnect_attempts" -1
	write_attribute "$SESSION/max_reconnect_attempts" 2
	cut_link 0
	wait_until 30 attribute_matches "$P0/health" stopped
	assert_attribute "$P0/stats/reconnects" '0 2'
	restore_link 0
	assert_stable 1 attribute_matches "$P0/state" disconnected
	write_attribute "$P0/reconnect" 1
	write_attribute "$P1/disconnect" 1
	verify_io
}

test_a_path_to_another_server_is_rejected() {
	export_and_map
	add_export vol
	assert_write_fails EXDEV server "$SESSION/add_path" \
		"$PREFIX:${CLIENT_IP4[0]},$PREFIX:${CLIENT_IP4[0]}"
	set -- "$SESSION"/paths/*
	assert_true "$# == 2" paths
	verify_io
	trs-io /dev/test-vol check 8M 132K 0
}

run_tests
