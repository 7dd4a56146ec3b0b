#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# An export is reached over TCP only while it has tcp=1.
# stages: 6.12 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# is_listening PORT: on this host, for IPv4 or IPv6.
is_listening() { [[ $(ss -Hltn "sport = $1") ]]; }

set_tcp() { run_on_server write_attribute "$EXPORTS/$1/tcp" "$2"; }

test_the_port_is_open_only_while_an_export_has_tcp() {
	modprobe trs_server tcp_port=4321
	add_export vol tcp=0
	! is_listening 4321 || fail "the port is open with tcp=0"
	file_is_absent /sys/module/trs_tcp
	add_export other tcp=1
	is_listening 4321
	write_attribute "$EXPORTS/vol/tcp" 1
	remove_export other
	map_export vol path=tcp:127.0.0.1 tcp_port=4321
	trs-io /dev/trs0 write 0 4K A check 0 4K A
	unmap_disk
	write_attribute "$EXPORTS/vol/tcp" 0
	! is_listening 4321 || fail "the port is open after the last export had tcp=1"
}

test_a_port_in_use_changes_nothing() {
	local listener

	busybox nc -l -p 1236 </dev/null >/dev/null &
	listener=$!
	wait_until 5 is_listening 1236
	add_export vol tcp=0
	make_disk new
	assert_write_fails EADDRINUSE 'tcp_port 1236' "$SERVER/ctl/add_export" \
		name=new device=/dev/test-new tcp=1
	file_is_absent "$EXPORTS/new"
	assert_write_fails EADDRINUSE 'tcp_port 1236' "$EXPORTS/vol/tcp" 1
	assert_attribute "$EXPORTS/vol/tcp" 0
	kill "$listener"
	wait_until 5 has_exited "$listener"
	write_attribute "$EXPORTS/vol/tcp" 1
}

# hide_module NAME: modprobe fails for it until the case ends.
hide_module() {
	mkdir -p /run/modprobe.d
	echo "install $1 /bin/false" >/run/modprobe.d/hidden.conf
	add_cleanup rm /run/modprobe.d/hidden.conf
}

test_tcp_needs_no_rdma_module() {
	hide_module trs_rdma
	add_export vol tcp=1
	map_export vol path=tcp:127.0.0.1
	trs-io /dev/trs0 write 0 1M A check 0 1M A
	file_is_absent /sys/module/trs_rdma
	assert_write_fails EINVAL trs_rdma "$SESSION/add_path" "ip:${SERVER_IP4[0]}"
	make_disk new
	assert_write_fails ENOPKG trs_rdma "$SERVER/ctl/add_export" name=new device=/dev/test-new
}

test_a_missing_tcp_module_is_reported() {
	hide_module trs_tcp
	add_export vol tcp=0
	assert_write_fails ENOPKG trs_tcp "$EXPORTS/vol/tcp" 1
	assert_attribute "$EXPORTS/vol/tcp" 0
}

test_a_map_over_tcp_needs_tcp_and_a_rule() {
	local options="sessname=s path=$TCP_PATH0"

	export_test_disk vol tcp=0
	assert_write_fails ECONNREFUSED tcp=1 "$MAP" "$options" device_path=vol
	run_on_server add_export other tcp=1 "allow=ip:${CLIENT_IP4[0]}"
	assert_write_fails EACCES 'vol lacks tcp=1' "$MAP" "$options" device_path=vol
	assert_write_fails EACCES tcp=1 "$MAP" sessname=s "path=$TCP_PATH1" device_path=other
	map_export other "$options"
	verify_io
}

test_an_export_without_tcp_is_mapped_over_rdma_only() {
	require_rdma
	run_on_server 'add_export vol; add_export other tcp=1'
	map_export vol "path=$TCP_PATH0" "path=$PATH0"
	wait_until 5 attribute_matches "$TCP_P0/last_error" '*vol lacks tcp=1*'
	write_attribute "$TCP_P0/priority" 100
	verify_io
	assert_counter "$TCP_P0" writes '== 0'
	assert_write_fails EACCES 'vol lacks tcp=1' "$SESSION/add_path" "$TCP_PATH1"
	set_tcp vol 1
	wait_for_connected "$TCP_P0"
}

test_a_second_export_without_tcp_uses_only_rdma() {
	require_rdma
	run_on_server 'add_export vol tcp=1; add_export other'
	map_export vol "path=$PATH0" "path=$TCP_PATH0"
	wait_for_connected "$P0" "$TCP_P0"
	write_attribute "$TCP_P0/priority" 100
	write_attribute "$MAP" sessname=s device_path=other
	assert_attribute /sys/block/trs1/trs/denied_paths "$TCP_PATH0"
	verify_io trs1
	assert_counter "$TCP_P0" writes '== 0'
	verify_io trs0
	assert_counter "$TCP_P0" writes '== 2'
	assert_no_path_failure "$P0" "$TCP_P0"
}

test_turning_tcp_off_ends_access_before_it_returns() {
	local writer

	run_on_server 'add_export vol tcp=1; add_export other tcp=1'
	map_export vol "path=$TCP_PATH0"
	write_attribute "$MAP" sessname=s device_path=other
	trs-io /dev/trs0 write 0 4K A
	run_on_server "write_attribute $EXPORTS/vol/tcp 0
		assert_attribute $EXPORTS/vol/clients '* away'"
	trs-io /dev/trs0 write 0 4K B &
	writer=$!
	wait_until 5 attribute_matches "$DISK/reason" '*lacks tcp=1*'
	verify_io trs1
	assert_backing_data vol 0 4K A
	set_tcp vol 1
	wait_for_job 5 "$writer"
	assert_backing_data vol 0 4K B
}

test_turning_tcp_off_leaves_the_rdma_paths() {
	require_rdma
	export_test_disk vol tcp=1
	map_export vol "path=$PATH0" "path=$TCP_PATH0"
	wait_for_connected "$P0" "$TCP_P0"
	write_attribute "$TCP_P0/priority" 100
	start_load
	run_on_server "write_attribute $EXPORTS/vol/tcp 0
		file_is_absent $SERVER/s/paths/$TCP_PATH0"
	wait_for_path_writes "$P0"
	stop_load
}

run_tests
