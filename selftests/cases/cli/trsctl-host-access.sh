# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Cases of trsctl-host.sh: rules with a key and a network, key rotation, listen and denied paths.

test_a_rule_with_a_key_and_a_network_is_saved_and_rotated() {
	local rule

	write_export_config 'allow = "key:db@192.0.2.77/24", key:other  # the tenants'
	trsctl key new db
	trsctl key new db2
	for rule in key:db@ key:@192.0.2.0/24 key:db@any key:db@tcp:192.0.2.1 key:db@192.0.2.0/33; do
		assert_output 2 '*is not ADDRESS*' trsctl allow vol $rule
	done
	assert_output 5 '*allow = key:db@ip:192.0.2.0/24*' trsctl key remove db
	assert_output 6 '*key typo does not exist*' trsctl key rotate db typo
	assert_output 0 '' trsctl key rotate db db2
	assert_attribute "$ETC/exports.d/vol.conf" $'*# the tenants\nallow = key:db2@ip:192.0.2.0/24'
	assert_output 0 '' trsctl key retire db
	assert_attribute "$ETC/exports.d/vol.conf" $'*none\nallow = key:db2@*\nallow = key:other'
	assert_output 0 db2 trsctl key list
}

test_a_rotation_keeps_the_files_of_a_session_that_cannot_switch() {
	make_fake_session s
	write_files "$CLIENT/s" key=db
	chmod 444 "$CLIENT/s/key"
	write_map_config s.vol 'server = storage' 'key = db'
	write_map_config idle.vol 'server = storage' 'key = db'
	trsctl key new db2
	assert_output 1 '*session s: the loaded trs_client cannot change a key*' trsctl key rotate db db2
	assert_attribute "$ETC/maps.d/s.vol.conf" '*key = db'
	assert_attribute "$ETC/maps.d/idle.vol.conf" '*key = db2'
}

test_listen_addresses_are_validated() {
	local text

	make_fake_export vol
	for text in 0.0.0.0 :: fe80::1 fd00::1%lo 192.0.2.0/24 storage 'any, 192.0.2.1'; do
		assert_output 2 '*listen: *' trsctl listen "$text"
	done
	assert_output 1 '*has no "listen" attribute*' trsctl listen 127.0.0.1 --save
	file_is_absent "$ETC/server.conf"
	mkdir -p "$ETC"
	printf 'Listen = "127.0.0.1", [::1]  # storage\r\nlisten = tcp:127.0.0.1\r\n' >"$ETC/server.conf"
	assert_output 0 '' trsctl apply --check
	assert_output 3 '*server.conf differs*listens on any*' trsctl status
	: >"$SERVER/ctl/listen"
	assert_output 0 '' trsctl apply exports
	assert_attribute "$SERVER/ctl/listen" 'ip:127.0.0.1 ip:::1'
}

test_the_last_path_that_a_disk_may_use_needs_force() {
	make_fake_session s
	make_fake_disk trs0 s vol
	write_files "$ROOT/sys/block/trs0/trs" "denied_paths=$PATH0"
	assert_output 5 '*trs0 would have no connected path*' trsctl path disconnect s "$PATH1"
	assert_output 0 '' trsctl path disconnect s "$PATH0"
}
