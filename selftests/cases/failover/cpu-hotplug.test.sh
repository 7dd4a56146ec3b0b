#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A CPU goes offline while I/O that it submitted is waiting.
# stages: 6.12 6.1 tcp
# needs: --cpus 2

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

ONLINE=/sys/devices/system/cpu/cpu1/online

test_a_cpu_goes_offline_while_its_io_waits_for_a_path() {
	local writer

	export_and_map "path=$PATH0"
	write_attribute "$P0/disconnect" 1
	taskset -c 1 trs-io /dev/trs0 write 0 4K A &
	writer=$!
	wait_until 5 has_waiting_io "$writer"
	add_cleanup "echo 1 >$P0/reconnect; echo 1 >$ONLINE"
	write_attribute $ONLINE 0 &
	wait_for_job 5 "$!"
	is_running "$writer"
	write_attribute "$P0/reconnect" 1
	wait_for_job 5 "$writer"
	assert_backing_data vol 0 4K A
}

test_a_cpu_goes_offline_on_both_hosts_under_load() {
	export_and_map
	start_load trs0 8 4K 16K
	run_on_both "add_cleanup 'echo 1 >$ONLINE'; write_attribute $ONLINE 0"
	wait_for_load_progress
	run_on_both write_attribute $ONLINE 1
	stop_load
}

run_tests
