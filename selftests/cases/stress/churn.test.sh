#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Concurrent changes of paths, policies and statistics, on two CPUs.
# stages: 6.12 debug tcp debug-tcp
# needs: --cpus 2

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

require_two_cpus() { file_exists /sys/devices/system/cpu/cpu1 || skip_case "needs two CPUs"; }

# repeat_in_background COMMAND...: until $SCRATCH/stop exists. A path may be removed meanwhile.
repeat_in_background() {
	(
		for ((round = 0; ; round++)); do
			file_is_absent "$SCRATCH/stop" || break
			"$@"
			sleep_seconds 0.05
		done
		echo "$1: $round rounds"
		assert_true "$round >= 3" "$1"
	) &
	BACKGROUND_JOBS+=("$!")
}

add_and_remove_path() {
	write_attribute "$SESSION/add_path" "$1"
	sleep_seconds 0.1
	write_attribute "$SESSION/paths/$1/remove_path" 1
}

disconnect_and_reconnect() {
	write_attribute "$P1/disconnect" 1
	write_attribute "$P1/reconnect" 1
}

change_policy() { write_attribute "$SESSION/mpath_policy" $((RANDOM % 3)); }

read_and_reset_statistics() {
	local path

	for path in "$SESSION"/paths/*; do
		{
			read_attribute "$path/stats/rdma" && read_attribute "$path/stats/totals" &&
				read_attribute "$path/stats/cpu_migration_to" &&
				try_write "$path/stats/reset_all" 1
		} 2>/dev/null || [[ $path != "$P0" ]]
	done
}

test_paths_statistics_and_policies_under_load() {
	local job

	require_two_cpus
	export_and_map
	add_addresses 2
	start_load
	add_cleanup rm "$SCRATCH/stop"
	repeat_in_background add_and_remove_path "${MANY_PATHS[0]}"
	repeat_in_background add_and_remove_path "${MANY_PATHS[1]}"
	repeat_in_background disconnect_and_reconnect
	repeat_in_background change_policy
	repeat_in_background read_and_reset_statistics
	assert_stable $((5 + 3 * TIMEOUT_SCALE)) is_running "$LOAD"
	: >"$SCRATCH/stop"
	for job in "${BACKGROUND_JOBS[@]}"; do wait_for_job 30 "$job"; done
	stop_load
	assert_counter "$P0" inflight '== 0'
	assert_counter "$P1" inflight '== 0'
}

test_cpu_migration_is_counted() {
	local cpu from to

	require_two_cpus
	export_and_map "path=$PATH0" nr_queues=1
	for cpu in 0 1; do
		taskset -c $cpu trs-io /dev/trs0 step 4K write 0 256K A check 0 256K A
	done
	read -ra from <"$P0/stats/cpu_migration_from"
	read -ra to <"$P0/stats/cpu_migration_to"
	echo "from: ${from[*]}; to: ${to[*]}"
	assert_true "${#from[@]} == 2 && ${from[0]} + ${from[1]} > 0" "migrations"
	assert_true "${from[0]} == ${to[1]} && ${from[1]} == ${to[0]}" "the sources match the destinations"
	write_attribute "$P0/stats/cpu_migration_from" 1
	assert_attribute "$P0/stats/cpu_migration_from" '0 0?( )'
	assert_attribute "$P0/stats/cpu_migration_to" '*[1-9]*'
}

run_tests
