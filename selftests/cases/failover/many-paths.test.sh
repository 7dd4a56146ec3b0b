#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Sessions at the limit of 128 paths.
# stages: 6.12 6.1 tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# A sysfs write is limited to a page, which holds about 100 paths.
connect_128_paths() {
	local path

	map_export vol "${MANY_PATHS[@]:0:100}"
	for path in "${MANY_PATHS[@]:100:28}"; do
		write_attribute "$SESSION/add_path" "${path#path=}"
	done
	wait_for_connected "$SESSION"/paths/*
}

test_128_paths_fail_over_to_one() {
	local path live_path

	export_test_disk vol
	add_addresses 129
	live_path=$SESSION/paths/${MANY_PATHS[0]}
	MANY_PATHS=("${MANY_PATHS[@]/#/path=}")
	assert_duration 30 "128 paths connected" connect_128_paths
	assert_write_fails EUSERS 128 "$SESSION/add_path" "${MANY_PATHS[128]#path=}"
	set -- "$SESSION"/paths/*
	assert_true "$# == 128" paths

	use_round_robin
	trs-io /dev/trs0 step 4K write 0 1M A check 0 1M A
	assert_backing_data vol 0 1M A
	for path; do
		assert_counter "$path" writes '> 0'
		assert_no_path_failure "$path"
	done

	start_load
	run_on_server drop_input others ip saddr 192.0.2.11-192.0.2.254
	for path; do
		[[ $path == "$live_path" ]] ||
			wait_until 20 attribute_matches "$path/state" disconnected
	done
	wait_for_load_progress
	stop_load
	assert_stall_bounded
	assert_no_path_failure "$live_path"
	start_load
	assert_stable 2 attribute_matches "$live_path/health" ok
	stop_load
	assert_stall_bounded
	assert_no_path_failure "$live_path"
	assert_duration 10 unmap unmap_disk
}

read_every_attribute() {
	local file

	for file in "$SESSION"/paths/*/{state,health,last_error,stats/rdma}; do
		read_attribute "$file"
	done
}

test_100_stuck_connects_delay_nothing() {
	local add_job

	run_on_server 'add_exports vol other; drop_input others ip saddr 192.0.2.10-192.0.2.254'
	add_addresses 101
	map_export vol "path=$PATH0" "${MANY_PATHS[@]/#/path=}"
	write_attribute "$SESSION/paths/${MANY_PATHS[100]}/remove_path" 1
	try_write "$SESSION/add_path" "${MANY_PATHS[100]}" &
	add_job=$!
	disown
	assert_duration 6 "404 attributes read" read_every_attribute
	assert_duration 3 "map from a healthy server" \
		map_export other sessname=healthy "path=$PATH1"
	verify_io trs0
	verify_io trs1
	is_running "$add_job"
	kill -KILL "$add_job"
	assert_duration 1 "add_path killed" wait_until 1 has_exited "$add_job"
	assert_duration 10 unmap unmap_disk
}

run_tests
