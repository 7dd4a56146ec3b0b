#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A session changes its key while it is mapped.
# stages: 6.12 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/tls.sh
. "$LIB/tls.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "$LIB/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "$LIB/trsctl-guest.sh"

NEW_SECRET=the-next-secret-of-both-hosts

allow_new_key() {
	run_on_both add_key new $NEW_SECRET
	run_on_server write_attribute "$EXPORTS/vol/allow" key:new
}

# verify_rotation_under_load OPTIONS PATH...: for a session with the key k. Afterwards a map with
# that key and OPTIONS must fail.
verify_rotation_under_load() {
	local path

	write_attribute "$SESSION/no_path_timeout" 0
	start_load trs0 4 4K 64K
	allow_new_key
	write_attribute "$SESSION/key" new
	assert_attribute "$SESSION/key" new
	run_on_server "assert_attribute $SERVER/s/key new; write_attribute $EXPORTS/vol/deny key:k"
	stop_load
	for path in "${@:2}"; do
		assert_attribute "$path/state" connected
		assert_counter "$path" reconnects '== 1'
	done
	assert_write_fails 'EACCES|EKEYREJECTED' key "$MAP" sessname=old device_path=vol \
		access_mode=ro key=k "$1"
}

test_two_paths() {
	export_with_key
	map_export vol key=k
	verify_rotation_under_load "path=$PATH0" "$P0" "$P1"
}

test_one_path_with_tls() {
	start_tlshd both
	export_with_key tls=1
	map_with_tls "path=$TCP_PATH0"
	verify_rotation_under_load "tls=1 path=$TCP_PATH0" "$TCP_P0"
}

test_a_refused_key_changes_nothing() {
	export_with_key
	run_on_server add_export other allow=key:k
	map_export vol key=k
	write_attribute "$MAP" sessname=s device_path=other
	assert_write_fails ENOKEY new "$SESSION/key" new
	assert_write_fails EINVAL empty "$SESSION/key" ''
	add_key new another-secret-than-the-servers
	assert_write_fails EACCES 'not in any' "$SESSION/key" new
	run_on_server "add_key new $NEW_SECRET; write_attribute $EXPORTS/vol/allow key:new"
	assert_write_fails EKEYREJECTED 'different secrets' "$SESSION/key" new
	add_key new $NEW_SECRET
	assert_write_fails EACCES 'export other does not admit key new' "$SESSION/key" new
	run_on_server write_attribute "$EXPORTS/other/allow" "key:new@ip:${CLIENT_IP4[0]}"
	assert_write_fails EACCES "from $PREFIX:${CLIENT_IP4[1]}" "$SESSION/key" new
	assert_attribute "$SESSION/key" k
	assert_no_path_failure "$P0" "$P1"
	write_attribute "$P0/reconnect" 1
}

test_a_path_that_is_down_returns_with_the_new_key() {
	export_with_key
	map_export vol key=k
	allow_new_key
	cut_link 0
	start_load trs0 4 4K 64K
	wait_for_disconnected "$P0"
	write_attribute "$SESSION/key" new
	run_on_server write_attribute "$EXPORTS/vol/deny" key:k
	restore_link 0
	wait_for_connected "$P0"
	stop_load
}

test_a_client_that_was_cut_off_can_rotate() {
	local writer

	export_with_key
	map_export vol key=k
	allow_new_key
	run_on_server write_attribute "$EXPORTS/vol/deny" key:k
	trs-io /dev/trs0 write 0 4K A &
	writer=$!
	wait_until 5 attribute_matches "$P0/last_error" '*key k is not in any*'
	write_attribute "$SESSION/key" new
	wait_for_job 10 "$writer"
	assert_backing_data vol 0 4K A
}

# Only the saved files carry the state across these.
restart_server() {
	assert_output 0 '' on_server 'trsctl stop && rmmod trs_server && rm -r /run/trs && trsctl apply'
	verify_vdb_io "$1"
}

restart_client() {
	trsctl stop
	rm -r /run/trs
	assert_output 0 '' trsctl apply
	verify_vdb_io "$1"
}

test_trsctl_with_restarts_between_the_steps() {
	set_up_hosts
	on_server 'trsctl key new db; trsctl key show db' | trsctl key import db
	run_on_server trsctl export vol /dev/vdb --allow key:db@192.0.2.0/24 --tcp --save
	assert_output 0 /dev/trs0 trsctl map storage vol --key db --path "$PATH0" --save
	on_server 'trsctl key new db2; trsctl key show db2' | trsctl key import db2
	assert_output 6 '*key db2 is not in any*' trsctl key rotate db db2
	grep -qx 'key = db' "$MAP_CONFIG"
	assert_output 4 '*no export and no map*' trsctl key rotate typo db2

	assert_output 0 '' on_server trsctl key rotate db db2
	restart_server A
	assert_output 5 "*in use by $NAME*" on_server trsctl key retire db
	assert_output 0 '' trsctl key rotate db db2
	assert_output 0 '' trsctl key rotate db db2
	assert_output 0 '*key db2*' trsctl status
	restart_client B
	assert_output 0 '' on_server trsctl key retire db
	restart_server C
	run_on_server "assert_attribute $EXPORTS/vol/allow key:db2@ip:192.0.2.0/24
		file_is_absent /etc/trs/keys/db.conf"
	assert_output 6 '*key db is not in any*' trsctl list storage --key db --path "$PATH0"
	assert_output 0 '' trsctl key remove db
}

run_tests
