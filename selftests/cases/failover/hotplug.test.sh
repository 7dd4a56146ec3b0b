#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# RDMA devices and addresses are removed and added again.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# Link 0 gets a path in each state: connected, connecting and stopped.
map_paths_in_every_state() {
	run_on_server 'add_export vol; drop_input silent ip saddr 192.0.2.10'
	add_addresses 2
	CONNECTING=$SESSION/paths/${MANY_PATHS[0]}
	STOPPED=$SESSION/paths/${MANY_PATHS[1]}
	map_export vol "path=$PATH0" "path=$PATH1" "${MANY_PATHS[@]/#/path=}"
	wait_for_connected "$P0" "$P1" "$STOPPED"
	write_attribute "$STOPPED/disconnect" 1
	use_round_robin
	start_load
}

# remove_and_add_devices SIDE...: SIDE runs a command on one host.
remove_and_add_devices() {
	require_rdma
	map_paths_in_every_state
	assert_duration 5 "device removal" "$@" remove_rdma_device 0
	wait_for_disconnected "$P0"
	wait_for_path_writes "$P1"
	"$@" remove_rdma_device 1
	run_on_server accept_input silent
	"$@" add_rdma_device 0
	"$@" add_rdma_device 1
	assert_duration 15 "the paths reconnected" wait_for_connected "$P0" "$CONNECTING"
	wait_for_connected "$P1"
	assert_attribute "$STOPPED/health" stopped
	write_attribute "$STOPPED/reconnect" 1
	stop_load
}

test_client_device_removal() { remove_and_add_devices; }
test_server_device_removal() { remove_and_add_devices run_on_server; }

# The paths reconnect at once, so connects are in progress during the next removal.
test_device_removal_during_connects() {
	local round

	require_rdma
	export_test_disk vol
	add_addresses 8
	map_export vol "${MANY_PATHS[@]/#/path=}"
	for ((round = 0; round < 8; round++)); do
		wait_for_connected "$SESSION"/paths/*
		remove_rdma_device 0
		add_rdma_device 0
	done
	verify_io
}

# remove_and_add_address SIDE ADDRESS
remove_and_add_address() {
	export_and_map "path=$PATH1"
	start_load
	$1 "add_cleanup ip address add $2/24 dev eth1; ip address delete $2/24 dev eth1"
	wait_for_disconnected "$P1"
	wait_until 15 counter_satisfies "$P1" reconnect_failures '> 0'
	$1 "ip address add $2/24 dev eth1; recover_soft_roce 1"
	assert_duration 15 "the path reconnected" wait_for_connected "$P1"
	stop_load
}

test_client_address_removal() { remove_and_add_address eval "${CLIENT_IP4[1]}"; }
test_server_address_removal() { remove_and_add_address run_on_server "${SERVER_IP4[1]}"; }

test_an_export_made_before_any_rdma_device() {
	require_rdma
	run_on_server 'remove_rdma_device 0; remove_rdma_device 1; add_export vol
		add_rdma_device 1'
	map_export vol "path=$PATH1"
	verify_io
}

run_tests
