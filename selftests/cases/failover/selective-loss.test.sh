#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Links that pass connects and small heartbeats, and lose other packets.
# stages: 6.12 tcp
# needs: --cpus 2

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

# nftables matches for fields of RoCE's base transport header, which follows the UDP header.
OPCODE='udp dport 4791 @th,64,8'
DESTINATION_QP='udp dport 4791 @th,104,24'
RDMA_READ_REQUEST=12

require_roce_or_tcp() {
	[[ $LAB_RDMA != siw && -d /sys/devices/system/cpu/cpu1 ]] ||
		skip_case "needs RoCE or TCP, and two CPUs"
}

require_roce() { require_rdma; require_roce_or_tcp; }

# assert_write_times_out LENGTH MIN_MS MAX_MS
assert_write_times_out() {
	local CLOCK

	start_clock
	assert_errno EIO trs-io /dev/trs0 write 0 "$1" A &
	wait_for_job 30 "$!"
	read_clock
	echo "a write failed after $ELAPSED ms"
	assert_true "$ELAPSED >= $2 && $ELAPSED <= $3 * $TIMEOUT_SCALE" no_path_timeout
}

# A failed write must not overwrite the next one.
verify_recovery() {
	write_attribute "$SESSION/no_path_timeout" -1
	trs-io /dev/trs0 write 0 1M B
	wait_for_connected "$P0" "$P1"
	assert_backing_data vol 0 1M B
}

test_no_path_timeout_expires_when_all_links_lose_large_packets() {
	require_roce_or_tcp
	export_and_map
	write_attribute "$SESSION/no_path_timeout" 10
	run_on_both drop_input large iifname '"eth*"' meta length '>' 1500
	assert_write_times_out 4K 9900 12000

	write_attribute "$SESSION/no_path_timeout" -1
	assert_errno EIO trs-io /dev/trs0 write 0 4K A &
	assert_stable 1 is_running "$!"
	write_attribute "$SESSION/no_path_timeout" 0
	assert_duration 1 "a timeout of 0 released a write" wait_for_job 1 "$!"
	run_on_both accept_input large
	verify_recovery
}

# These paths pass every test when they reconnect, and the small reads keep completing.
test_no_path_timeout_expires_for_a_write_that_every_path_loses() {
	local reader

	require_roce
	export_test_disk vol
	write_attribute /sys/module/trs_transport/parameters/inline_write_max 0
	map_export vol
	write_attribute "$SESSION/no_path_timeout" 8
	drop_input fetch "$OPCODE" "$RDMA_READ_REQUEST"
	while :; do taskset -c 1 trs-io /dev/trs0 check 8M 4K 0 2>/dev/null || true; done &
	reader=$!
	assert_write_times_out 4K 7900 13000
	kill "$reader"
	accept_input fetch
	verify_recovery
}

# start_load_on_cpu CPU
start_load_on_cpu() {
	local shell=$BASHPID

	taskset -pc "$1" "$shell" >/dev/null
	start_load trs0 2 4K 16K
	taskset -pc 0,1 "$shell" >/dev/null
}

# assert_large_packet_loss_stalls_once COMMAND...: runs drop_input and accept_input on one host.
assert_large_packet_loss_stalls_once() {
	require_roce_or_tcp
	export_and_map
	use_round_robin
	start_load_on_cpu 1
	"$@" drop_input large iif eth0 meta length '>' 1500
	wait_for_disconnected "$P0"
	wait_until 10 attribute_matches "$P0/last_error" '*full-size packets*MTU*'
	assert_counter "$P0" reconnects '== 0'
	"$@" accept_input large
	wait_for_connected "$P0"
	wait_for_path_writes "$P0"
	stop_load
	assert_stall_bounded
	assert_no_path_failure "$P1"
}

test_a_link_that_loses_large_packets_to_the_server_stays_down() {
	assert_large_packet_loss_stalls_once run_on_server
}

test_a_link_that_loses_large_packets_to_the_client_stays_down() {
	assert_large_packet_loss_stalls_once
}

# Call it while idle: a server with unacknowledged responses could notice the loss first.
drop_last_queue_pair() {
	local qp_number port

	if [[ $TRANSPORT == tcp ]]; then
		# The newest socket has the highest inode number.
		port=$(ss -Hnte dst "${SERVER_IP4[0]}" | sed -E 's/.*:([0-9]+) .*:1236 .*ino:([0-9]+).*/\2 \1/' |
			sort -n | tail -n 1)
		run_on_server drop_input one_qp iif eth0 tcp sport "${port#* }"
		return
	fi
	qp_number=$(rdma -j resource show qp link r0 type RC | jq 'max_by(.lqpn).rqpn')
	run_on_server drop_input one_qp iif eth0 "$DESTINATION_QP" "$qp_number"
}

test_the_loss_of_one_queue_pair_stalls_io_briefly() {
	require_roce_or_tcp
	export_and_map
	use_round_robin
	drop_last_queue_pair
	start_load_on_cpu 1
	wait_until 10 counter_satisfies "$P0" reconnects '> 0'
	wait_for_path_writes "$P0"
	stop_load
	assert_stall_bounded
	kernel_log_matches '*is down: queue pair 1 had no activity*'
	assert_no_path_failure "$P1"
}

# Only writes: an RTRS read registers memory, and Soft-RoCE fails a queue pair that repeats that.
test_the_loss_of_one_queue_pair_to_an_rnbd_server_stalls_io_briefly() {
	require_roce
	start_rnbd_server
	map_export vol
	use_round_robin
	drop_last_queue_pair
	start_clock
	taskset -c 1 trs-io /dev/trs0 step 4K write 0 16K A
	read_clock
	STALL=$ELAPSED
	echo "4 writes took $STALL ms"
	assert_stall_bounded
	kernel_log_matches '*is down: queue pair 1 had no activity*'
	assert_counter "$P1" failovers '== 0'
	assert_backing_data vol 0 16K A
}

test_failovers_during_a_slow_write_do_not_expire_no_path_timeout() {
	local writer path

	export_and_map
	write_attribute "$SESSION/no_path_timeout" 0
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 4K A &
	writer=$!
	run_on_server wait_for_held_bio vol
	for path in "$PATH0" "$PATH1"; do
		run_on_server write_attribute "$SERVER/s/paths/$path/disconnect" 1
		wait_until 10 counter_satisfies "$SESSION/paths/$path" reconnects '> 0'
	done
	assert_stable 2 is_running "$writer"
	run_on_server control_disk vol release 1
	wait_for_job 5 "$writer"
	assert_backing_data vol 0 4K A
}

run_tests
