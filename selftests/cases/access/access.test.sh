#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Access control: address rules, keys and read-only exports.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

SECRET=correct-horse-battery-staple
ALLOW=$EXPORTS/vol/allow
DENY=$EXPORTS/vol/deny

# assert_map_fails ERRNO CAUSE [OPTION...]
assert_map_fails() {
	load_module trs_client
	assert_write_fails "$1" "$2" "$MAP" sessname=s device_path=vol "${@:3}"
	file_is_absent "$SESSION"
}

test_nothing_is_exported_or_admitted_by_default() {
	run_on_server 'load_module trs_server; make_disk vol'
	assert_map_fails ECONNREFUSED "${SERVER_IP4[0]}" "path=$PATH0"
	run_on_server write_attribute "$SERVER/ctl/add_export" name=vol device=/dev/test-vol tcp=1
	assert_map_fails "$DENIED_ERRNOS" '@(allow|admit)' "path=$PATH0"
	run_on_server "assert_attribute /sys/block/test-vol/test/log ''; write_attribute $ALLOW any"
	map_export vol
	verify_io
	unmap_disk
	run_on_server remove_export vol
	assert_map_fails ECONNREFUSED "${SERVER_IP4[0]}" "path=$PATH0"
}

test_every_path_must_match_an_address_rule() {
	run_on_server "add_export vol allow=ip:192.0.2.3/31; add_export open
		assert_attribute $ALLOW ip:192.0.2.2/31"
	assert_map_fails EACCES '@(allow|admit)' "path=$PATH1"
	map_export vol "path=$PATH0"
	assert_write_fails EACCES '@(allow|admit)' "$SESSION/add_path" "$PATH1"
	file_is_absent "$P1"
	run_on_server "write_attribute $ALLOW ip:${CLIENT_IP4[1]}
		write_attribute $ALLOW ip:${CLIENT_IP4[1]}"
	run_on_server assert_attribute "$ALLOW" $'ip:192.0.2.2/31\n'"ip:${CLIENT_IP4[1]}/32"
	write_attribute "$SESSION/add_path" "$PATH1"
	use_round_robin
	start_load
	run_on_server "write_attribute $DENY ip:192.0.2.2/31
		wait_until 1 file_is_absent $SERVER/s/paths/$PATH0"
	wait_for_disconnected "$P0"
	read_counter "$P0" writes
	assert_stable 1 counter_satisfies "$P0" writes "== $VALUE"
	stop_load
}

# assert_rule_controls_access RULE: writes wait from its removal until it is added again.
assert_rule_controls_access() {
	verify_io trs0 A
	run_on_server write_attribute "$DENY" "$1"
	trs-io /dev/trs0 write 8M 4K B &
	wait_until 5 attribute_matches "$DISK/state" closed
	assert_stable 1 is_running "$!"
	assert_backing_data vol 8M 4K A
	run_on_server write_attribute "$ALLOW" "$1"
	assert_duration 10 "I/O resumed" wait_for_job 10 "$!"
	assert_backing_data vol 8M 4K B
}

test_removing_an_address_rule_ends_access() {
	export_and_map
	assert_rule_controls_access any
}

test_removing_a_key_rule_ends_access() {
	run_on_both add_key k $SECRET
	run_on_server 'add_export vol allow=key:k; add_export open'
	map_export vol key=k
	assert_rule_controls_access key:k
}

assert_secret_is_hidden() {
	run_on_both "! { dmesg; grep -rs . /sys/class/trs-*/*/ /proc/keys; } | grep $SECRET ||
		fail 'the secret is visible'"
}

test_a_key_admits_its_holder_on_every_path() {
	run_on_both add_key k $SECRET
	export_test_disk vol allow=key:k
	assert_map_fails "$DENIED_ERRNOS" '@(allow|admit)' "path=$PATH0"
	assert_map_fails ENOKEY missing "path=$PATH0" key=missing
	map_export vol key=k
	assert_attribute "$SESSION/key" k
	run_on_server "assert_attribute $SERVER/s/key k; assert_attribute $ALLOW key:k"
	write_attribute "$P0/reconnect" 1
	use_round_robin
	start_load
	wait_for_path_writes "$P0" "$P1"
	stop_load
	assert_secret_is_hidden
}

test_a_rule_requires_a_key_and_a_network() {
	local rule=key:k@ip:192.0.2.0/24

	run_on_both add_key k $SECRET
	run_on_server "add_export vol allow=key:k@ip:192.0.2.77/24; add_export open
		assert_attribute $ALLOW $rule
		assert_write_fails EINVAL 'prefix length' $ALLOW key:k@ip:192.0.2.0/33
		assert_write_fails EINVAL empty $ALLOW key:@ip:192.0.2.0/24
		assert_write_fails ENOENT 'no rule' $DENY key:k"
	assert_map_fails EACCES 'does not admit' "path=$PATH0"
	assert_map_fails EACCES 'does not admit' "path=$PATH1" key=k
	map_export vol "path=$PATH0" key=k
	assert_rule_controls_access $rule
}

test_a_wrong_key_is_rejected() {
	add_key k not-the-secret-of-the-server
	run_on_server "add_key k $SECRET; add_export vol allow=key:k"
	assert_map_fails EKEYREJECTED key "path=$PATH0" key=k
	# The client would also reject this server, so check that the server rejected the client.
	run_on_server "kernel_log_matches '*rejected*key k*'
		assert_attribute /sys/block/test-vol/test/log ''"
}

# A client with a key requires the server to authenticate, even if the export has allow=any.
test_the_server_must_authenticate() {
	run_on_both add_key k $SECRET
	export_test_disk vol allow=key:k
	map_export vol key=k "path=$PATH0"
	verify_io trs0 A
	run_on_server "rmmod trs_server; add_key k not-the-secret-of-the-client
		add_export vol allow=any allow=key:k"
	trs-io /dev/trs0 write 8M 4K B 2>/dev/null &
	wait_until 10 attribute_matches "$P0/last_error" '*key*'
	assert_attribute "$P0/state" disconnected
	assert_write_fails EKEYREJECTED key "$SESSION/add_path" "$PATH1"
	assert_backing_data vol 8M 4K A
}

test_a_read_only_export() {
	run_on_server 'make_disk vol; trs-io /dev/test-vol write 0 64K A
		add_export vol access_mode=ro'
	assert_map_fails EROFS read-only "path=$PATH0"
	assert_map_fails EROFS read-only "path=$PATH0" access_mode=migration
	map_export vol access_mode=ro
	assert_attribute /sys/block/trs0/ro 1
	blockdev --setrw /dev/trs0 || true
	assert_errno 'EPERM|EROFS|EIO' trs-io /dev/trs0 write 0 4K B
	assert_errno 'EPERM|EROFS|EIO' trs-io /dev/trs0 discard 0 64K
	trs-io /dev/trs0 check 0 64K A
}

run_tests
