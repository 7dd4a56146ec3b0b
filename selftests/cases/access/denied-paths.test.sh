#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# One export of a session denies a path that another export admits.
# stages: 6.12 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

NETWORK0=ip:192.0.2.0/24
NETWORK1=ip:198.51.100.0/24

# map_two_disks OPTIONS-OF-VOL OPTIONS-OF-OTHER: trs0 is vol and trs1 is other. Path 0 is preferred.
map_two_disks() {
	run_on_server "add_export vol tcp=1 $1; add_export other tcp=1 $2"
	map_export vol
	write_attribute "$MAP" sessname=s device_path=other
	set_priorities 60 50
}

map_with_both_networks() { map_two_disks "allow=$NETWORK0 allow=$NETWORK1" allow=any; }
deny_network0() { run_on_server write_attribute "$EXPORTS/vol/deny" $NETWORK0; }
allow_network0() { run_on_server write_attribute "$EXPORTS/vol/allow" $NETWORK0; }

# assert_write_uses_path DISK PATH
assert_write_uses_path() {
	local write_count

	wait_until 5 attribute_matches "/sys/block/$1/trs/state" open
	read_counter "$2" writes
	write_count=$VALUE
	trs-io "/dev/$1" write 0 4K A
	assert_counter "$2" writes "== $write_count + 1"
}

# assert_data_avoids_link0: the writes of trs0 send no large packet on link 0.
assert_data_avoids_link0() {
	add_packet_rule data output oif eth0 meta length 1000-65535 counter
	trs-io /dev/trs0 write 0 4K B write 4K 16K B
	! has_dropped_packets data || fail "data of trs0 was sent on link 0"
	remove_packet_rule data
}

verify_denial_under_load() {
	map_with_both_networks
	write_attribute "$SESSION/no_path_timeout" 0
	start_load trs0 4 4K 64K
	deny_network0
	wait_for_path_writes "$P1"
	read_counter "$P0" writes
	assert_stable 1 counter_satisfies "$P0" writes "== $VALUE"
	assert_attribute "$DISK/denied_paths" "$PATH0"
	assert_attribute /sys/block/trs1/trs/denied_paths ''
	assert_write_uses_path trs1 "$P0"
	allow_network0
	wait_for_path_writes "$P0"
	assert_attribute "$DISK/denied_paths" ''
	stop_load
	assert_no_path_failure "$P0" "$P1"
}

test_a_denied_network_stays_with_the_other_disk() { verify_denial_under_load; }

test_the_same_over_tcp() {
	require_rdma
	select_paths tcp tcp
	verify_denial_under_load
}

test_a_denied_path_reconnects_and_carries_no_data() {
	map_with_both_networks
	deny_network0
	wait_until 5 attribute_matches "$DISK/denied_paths" "$PATH0"
	assert_data_avoids_link0
	write_attribute "$P0/remove_path" 1
	write_attribute "$SESSION/add_path" "$PATH0"
	set_priorities 60 50
	assert_data_avoids_link0
	wait_until 5 attribute_matches /sys/block/trs1/trs/denied_paths ''
	assert_write_uses_path trs1 "$P0"
	assert_attribute "$DISK/denied_paths" "$PATH0"
	unmap_disk
	run_on_server assert_attribute "$EXPORTS/vol/clients" ''
	write_attribute "$MAP" sessname=s device_path=vol
	assert_data_avoids_link0
}

# The client does not learn of the rule before it sends the write.
test_the_server_refuses_io_on_a_denied_path() {
	local writer

	map_with_both_networks
	write_attribute "$SESSION/heartbeat_timeout_ms" 5000
	trs-io /dev/trs0 write 0 4K A
	drop_input events iifname '"eth*"' ip protocol '{ tcp, udp }'
	deny_network0
	trs-io /dev/trs0 write 0 4K B &
	writer=$!
	wait_until 2 has_waiting_io "$writer"
	run_on_server assert_stable 1 trs-io /dev/test-vol check 0 4K A
	accept_input events
	wait_for_job 15 "$writer"
	assert_backing_data vol 0 4K B
}

test_a_disk_waits_while_only_denied_paths_are_up() {
	map_with_both_networks
	deny_network0
	start_load trs0 4 4K 64K
	cut_link 1
	wait_until 10 attribute_matches "$DISK/reason" '*does not admit*'
	verify_io trs1
	restore_link 1
	wait_for_connected "$P1"
	stop_load

	write_attribute "$SESSION/no_path_timeout" 1
	write_attribute "$P1/disconnect" 1
	assert_duration 4 "the failed write" assert_errno EIO trs-io /dev/trs0 write 0 4K X
	run_on_server assert_attribute "$EXPORTS/vol/clients" '* away'
	verify_io trs1
}

# Whichever export opens first on the new server denies the only path of the other.
test_a_reservation_command_waits_while_only_denied_paths_are_up() {
	map_with_both_networks
	deny_network0
	write_attribute "$P1/disconnect" 1
	trs-pr /dev/trs0 register 0 0xa &
	wait_until 10 attribute_matches "$DISK/reason" '*does not admit*'
	write_attribute "$P1/reconnect" 1
	wait "$!"
	run_on_server assert_attribute "$EXPORTS/vol/reservation" 'none 1'
}

test_disjoint_networks_return_after_a_restart() {
	local exports="add_export vol tcp=1 allow=$NETWORK1; add_export other tcp=1 allow=$NETWORK0"

	map_two_disks "allow=$NETWORK0 allow=$NETWORK1" "allow=$NETWORK0"
	deny_network0
	write_attribute "$P0/disconnect" 1
	run_on_server "rmmod trs_server; $exports"
	verify_io trs0
	wait_until 5 attribute_matches /sys/block/trs1/trs/reason '*does not admit*'
	write_attribute "$P0/reconnect" 1
	verify_io trs1
	verify_io trs0 B
}

test_a_path_that_no_disk_may_use_is_closed() {
	map_two_disks "allow=$NETWORK0 allow=$NETWORK1" "allow=$NETWORK0 allow=$NETWORK1"
	run_on_server "add_export open tcp=1
		write_attribute $EXPORTS/vol/deny $NETWORK0; file_exists $SERVER/s/paths/$PATH0
		write_attribute $EXPORTS/other/deny $NETWORK0; file_is_absent $SERVER/s/paths/$PATH0"
	wait_until 5 attribute_matches "$P0/last_error" '*does not admit*'
	allow_network0
	wait_for_connected "$P0"
	wait_until 5 attribute_matches "$DISK/denied_paths" ''
	assert_write_uses_path trs0 "$P0"
	assert_write_uses_path trs1 "$P1"
}

run_tests
