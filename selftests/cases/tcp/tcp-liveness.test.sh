#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A silent link fails over in time. A lossy link, a slow link and a stuck disk fail no path.
# stages: tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

select_paths tcp tcp

test_a_silent_link_stalls_io_for_at_most_700_ms() {
	export_and_map
	use_round_robin
	start_load trs0 8 4K 4K
	cut_link 0
	wait_for_disconnected "$P0"
	stop_load
	assert_counter "$P0" failovers '> 0'
	assert_true "$STALL <= 700 * $TIMEOUT_SCALE" "the longest I/O latency"
	assert_no_path_failure "$P1"
}

has_dropped_20_packets() {
	[[ $(nft list table inet lossy) =~ packets\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 20))
}

test_1_percent_loss_on_the_only_path_causes_no_reconnect() {
	export_and_map "path=$PATH0"
	run_on_both drop_input lossy iif eth0 numgen random mod 100 '==' 0
	start_load trs0 8 4K 64K
	assert_stable 5 is_running "$LOAD"
	wait_until 60 has_dropped_20_packets
	stop_load
	assert_no_path_failure "$P0"
}

test_a_write_slower_than_the_heartbeat_timeout_completes() {
	assert_slow_write_completes
}

# The stuck writes exhaust the server's budget of 2 MiB, so it must discard and fetch later ones.
test_a_stuck_disk_blocks_neither_heartbeats_nor_other_disks() {
	local directory=/sys/module/trs_transport/parameters charged_kb

	run_on_server "add_export vol tcp=1; add_export other tcp=1
		write_attribute $directory/memory_limit_mb 8"
	map_export vol "path=$PATH0"
	map_export other "path=$PATH0"
	write_attribute "$SESSION/no_path_timeout" 1
	start_load trs0 24 128K 128K
	run_on_server control_disk vol hold 100000
	wait_until 10 counter_satisfies "$P0" inflight '== 24'
	assert_stable 2 counter_satisfies "$P0" inflight '== 24'
	read -r _ charged_kb < <(on_server cat "$directory/memory_usage_kb")
	assert_true "$charged_kb > 1800 && $charged_kb <= 2048 + 256" "the stuck writes' buffers"
	assert_duration 2 "I/O to the other disk" verify_io trs1
	run_on_server control_disk vol release 1
	stop_load
	assert_no_path_failure "$P0"
}

run_tests
