#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Paths and buffers stay within the memory budget, and paths return when memory is fragmented.
# stages: 6.12

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

LIMIT=/sys/module/trs_transport/parameters/memory_limit_mb
USAGE=/sys/module/trs_transport/parameters/memory_usage_kb
# A queue pair reserves 928 KiB, so a path with these options takes 7.25 MiB.
EIGHT_QUEUES=nr_queues=8

# count_connected_paths SESSION: sets VALUE.
count_connected_paths() {
	local path count=0

	for path in "$CLIENT/$1"/paths/*; do
		! attribute_matches "$path/state" connected || ((++count))
	done
	VALUE=$count
}

has_connected_paths() { count_connected_paths "$1" && ((VALUE == $2)); }

# has_path_error SESSION PATTERN
has_path_error() {
	local path

	for path in "$CLIENT/$1"/paths/*; do
		! attribute_matches "$path/last_error" "$2" || return 0
	done
	return 1
}

get_server_usage() { read -r RESERVED_KB CHARGED_KB < <(on_server cat "$USAGE"); }
has_no_server_reservation() { get_server_usage && ((RESERVED_KB == 0)); }

test_the_largest_map_leaves_budget_for_other_hosts() {
	run_on_server add_exports vol other
	add_addresses 24
	load_module trs_client
	# This leaves the decision to the server.
	[[ ! -e $LIMIT ]] || write_attribute "$LIMIT" 4096
	map_export vol nr_queues=32 nr_poll_queues=32 "${MANY_PATHS[@]/#/path=}"
	wait_until 30 has_connected_paths s 4
	wait_until 30 has_path_error s "the server's memory budget*"
	verify_io trs0
	map_export other sessname=other "host_id=$HOST_B" "path=$PATH1"
	verify_io trs1
	unmap_disk trs0
	unmap_disk trs1
	wait_until 10 has_no_server_reservation
}

test_the_client_rejects_paths_beyond_its_budget() {
	run_on_server add_exports vol other
	add_addresses 1
	load_module trs_client
	write_attribute "$LIMIT" 32
	map_export vol "$EIGHT_QUEUES"
	assert_write_fails EUSERS "the client's memory budget" "$SESSION/add_path" \
		"${MANY_PATHS[0]}"
	map_export other sessname=other "$EIGHT_QUEUES" "path=$PATH1"
	verify_io trs0
	verify_io trs1
	unmap_disk trs0
	unmap_disk trs1
	assert_attribute "$USAGE" '0 0'
}

# The server's budget holds three such paths. While host A has one, host B's share is one.
test_a_disconnected_client_keeps_its_reservation() {
	run_on_server "add_exports vol second third; write_attribute $LIMIT 32"
	add_addresses 2
	map_export vol "$EIGHT_QUEUES" "host_id=$HOST_A" "path=$PATH0"
	write_attribute "$P0/disconnect" 1
	wait_until 5 on_server test ! -e "$SERVER/s"
	map_export second sessname=b "$EIGHT_QUEUES" "host_id=$HOST_B" "path=$PATH1"
	assert_write_fails EUSERS 'memory budget' "$CLIENT/b/add_path" "${MANY_PATHS[0]}"
	assert_write_fails EUSERS 'memory budget' "$MAP" sessname=b2 "$EIGHT_QUEUES" \
		"host_id=$HOST_B" "path=${MANY_PATHS[0]}" device_path=third
	map_export third sessname=c "$EIGHT_QUEUES" "host_id=$HOST_C" "path=${MANY_PATHS[0]}"
	assert_write_fails EUSERS 'memory budget' "$MAP" sessname=d "$EIGHT_QUEUES" \
		"path=${MANY_PATHS[1]}" device_path=third access_mode=ro
	write_attribute "$P0/reconnect" 1
	verify_io trs0
}

test_load_grows_buffers_only_within_the_budget() {
	local peak_kb=0 limit_kb=2048

	run_on_server "add_export vol; write_attribute $LIMIT 8"
	map_export vol
	start_load trs0 16 128K 256K
	for _ in {1..5}; do
		get_server_usage
		peak_kb=$((CHARGED_KB > peak_kb ? CHARGED_KB : peak_kb))
	done
	stop_load
	echo "load added up to $peak_kb KiB of buffers"
	assert_true "$peak_kb > $limit_kb / 2 && $peak_kb <= $limit_kb + 1024" \
		"the budget and one request"
	assert_no_path_failure "$P0" "$P1"
}

has_server_charge() { get_server_usage && ((CHARGED_KB >= $1)); }
has_no_server_charge() { ! has_server_charge 1; }

# Two stalled disks hold 8 MiB of inline writes, which is more than a queue pair's buffers.
test_copies_of_inline_writes_are_charged_and_starve_no_disk() {
	local name index loads=()

	run_on_server "add_exports vol second third
		control_disk vol hold 64; control_disk second hold 64"
	for name in vol second third; do map_export "$name" nr_queues=1 "path=$PATH0"; done
	for index in 0 1; do
		trs-io "/dev/trs$index" load 64 64K 64K >/dev/null &
		loads+=("$!")
	done
	wait_until 15 has_server_charge 7168
	run_on_server write_attribute "$LIMIT" 8
	trs-io /dev/trs2 step 4K write 0 64K A check 0 64K A &
	wait_for_job 10 "$!"
	kill "${loads[@]}"
	run_on_server "control_disk vol release 1; control_disk second release 1"
	for index in 0 1 2; do
		[[ ! ${loads[index]-} ]] || wait_for_job 20 "${loads[index]}"
		unmap_disk "trs$index"
	done
	wait_until 10 has_no_server_charge
}

test_an_rnbd_client_gets_chunks_only_within_the_budget() {
	[[ $LAB_RDMA == rxe ]] || skip_case "RTRS needs immediate data"
	run_on_server "add_export vol rnbd=1; write_attribute $LIMIT 128"
	modprobe rnbd-client
	add_cleanup modprobe -r rnbd-client
	write_attribute /sys/class/rnbd-client/ctl/map_device sessname=r "path=${PATH0/@/,}" \
		device_path=vol
	get_server_usage
	assert_true "$RESERVED_KB >= 64 << 10" "the chunks are reserved"
	! try_write /sys/class/rtrs-client/r/add_path "${PATH1/@/,}" 2>/dev/null ||
		fail "a second path was admitted"
	run_on_server kernel_log_matches '*rejected*memory budget*'
	trs-io /dev/rnbd0 write 0 64K A check 0 64K A
}

# Leaves this host no free block of 128 KiB.
FRAGMENT='load_module trs_test_fragment; add_cleanup rmmod trs_test_fragment
	write_attribute /sys/module/trs_test_fragment/parameters/order 5'

test_every_path_returns_after_an_outage_with_fragmented_memory() {
	export_and_map "$EIGHT_QUEUES"
	run_on_both "$FRAGMENT"
	write_attribute "$P0/disconnect" 1
	write_attribute "$P1/disconnect" 1
	wait_until 5 on_server test ! -e "$SERVER/s"
	run_on_both "$FRAGMENT"
	write_attribute "$P0/reconnect" 1
	write_attribute "$P1/reconnect" 1
	verify_io
	# shellcheck disable=SC2016
	run_on_both '[[ $(dmesg) != *"new links get messages"* ]]'
}

test_a_first_connect_with_fragmented_memory_uses_smaller_messages() {
	export_test_disk vol
	run_on_both "$FRAGMENT"
	map_export vol "$EIGHT_QUEUES"
	run_on_server kernel_log_matches '*new links get messages of 32768 bytes'
	start_load trs0 8 512 256K
	stop_load
}

run_tests
