#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The server listens on chosen addresses only.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "$LIB/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "$LIB/trsctl-guest.sh"

LISTEN=$SERVER/ctl/listen

set_addresses() { run_on_server "load_module trs_server; write_attribute $LISTEN $*"; }

# assert_tcp_listeners PATTERN: the server's sockets on the port, sorted.
assert_tcp_listeners() {
	assert_output 0 "$1" on_server "ss -Hltn 'sport = 1236' | awk '{ print \$4 }' | sort | xargs"
}

test_other_addresses_refuse_paths() {
	local path

	set_addresses "ip:${SERVER_IP4[0]} tcp:${SERVER_IP6[1]}"
	export_test_disk vol tcp=1
	assert_tcp_listeners "${SERVER_IP4[0]}:1236 \[${SERVER_IP6[1]}\]:1236"
	map_export vol "path=$PATH0"
	write_attribute "$SESSION/add_path" "tcp:${SERVER_IP6[1]}"
	for path in "$PATH1" "$TCP_PATH1" "$PREFIX:${SERVER_IP6[0]}"; do
		assert_write_fails ECONNREFUSED '' "$SESSION/add_path" "$path"
	done
	[[ $TRANSPORT == tcp ]] ||
		assert_write_fails ECONNREFUSED '' "$SESSION/add_path" "ip:${SERVER_IP6[1]}"
	verify_io
}

test_a_change_under_load() {
	select_paths "$PREFIX" tcp
	export_and_map
	set_priorities 50 50
	use_round_robin
	start_load trs0 4 4K 64K
	run_on_server "write_attribute $LISTEN ip:${SERVER_IP4[1]}
		file_is_absent $SERVER/s/paths/$PATH0"
	wait_for_path_writes "$P1"
	assert_no_path_failure "$P1"
	set_addresses any
	wait_for_connected "$P0"
	run_on_server "write_attribute $LISTEN ip:${SERVER_IP4[0]}
		file_is_absent $SERVER/s/paths/$PATH1"
	wait_for_path_writes "$P0"
	stop_load
}

test_an_address_that_appears_late() {
	set_addresses ip:192.0.2.200
	export_test_disk vol tcp=1
	run_on_server 'ip address add 192.0.2.200/24 dev eth0
		add_cleanup recover_soft_roce 0
		add_cleanup ip address delete 192.0.2.200/24 dev eth0'
	map_export vol path=tcp:192.0.2.200
	[[ $TRANSPORT == tcp ]] || write_attribute "$SESSION/add_path" ip:192.0.2.200
	verify_io
	unmap_disk
}

test_a_failed_change_keeps_the_addresses() {
	local text

	load_module trs_server
	write_attribute "$LISTEN" ip:127.0.0.1
	add_export vol tcp=1
	trs-mock --tcp serve 127.0.0.2 1236 unused-secret >"$SCRATCH/mock" &
	wait_until 5 attribute_matches "$SCRATCH/mock" '*listening*'
	assert_write_fails EADDRINUSE 'tcp_port 1236' "$LISTEN" ip:127.0.0.3 ip:127.0.0.2
	for text in '' 127.0.0.1 'any ip:127.0.0.1' ip:0.0.0.0 ip:fe80::1; do
		assert_write_fails EINVAL address "$LISTEN" "$text"
	done
	assert_attribute "$LISTEN" ip:127.0.0.1
	map_export vol path=tcp:127.0.0.1
}

test_discovery_uses_the_transport_that_listens() {
	require_rdma
	set_up_hosts
	run_on_server "trsctl export vol /dev/vdb --allow any --tcp; trsctl listen tcp:${SERVER_IP4[0]}"
	assert_output 0 $'*does not respond over RDMA*\n/dev/trs0' trsctl map storage vol
	assert_json '.sessions[].paths | map(.name)' "[\"$TCP_PATH0\"]" status
}

test_trsctl_saves_the_addresses() {
	local restart='trsctl stop && rmmod trs_server'

	set_up_hosts
	assert_output 0 any on_server trsctl listen
	assert_output 0 '' on_server "trsctl listen ${SERVER_IP4[0]} --save && rmmod trs_server &&
		trsctl export vol /dev/vdb --allow any --tcp --save"
	assert_tcp_listeners "${SERVER_IP4[0]}:1236"
	assert_output 0 '*203.0.113.77 is not an address*' \
		on_server trsctl listen "${SERVER_IP4[1]}" tcp:203.0.113.77
	assert_output 0 '' on_server "$restart && trsctl apply"
	assert_tcp_listeners "${SERVER_IP4[1]}:1236 203.0.113.77:1236"
	assert_output 3 "*${SERVER_IP4[1]} *listen*Problem: *tcp:203.0.113.77*" on_server trsctl status
	assert_output 0 "*trs_server_listen_info{address=\"ip:${SERVER_IP4[1]}\"} 1*" \
		on_server trsctl metrics
	assert_output 2 '*server.conf:*"storage"*' \
		on_server "$restart && echo 'listen = storage' >>/etc/trs/server.conf && trsctl apply"
	assert_tcp_listeners ''
}

run_tests
