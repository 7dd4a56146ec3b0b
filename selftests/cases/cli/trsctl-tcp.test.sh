#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# trsctl with TCP, beside RDMA and without it.
# stages: 6.12 tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "${0%/*}/../../lib/trsctl-guest.sh"

# assert_paths SESSION PATH...
assert_paths() {
	local paths=("$CLIENT/$1"/paths/*)

	[[ ${paths[*]##*/} == "${*:2}" ]] || fail "$1 has ${paths[*]##*/}, expected ${*:2}"
}

test_two_commands_give_a_disk_without_rdma() {
	[[ $TRANSPORT == tcp ]] || skip_case "needs --rdma none"
	set_up_hosts
	assert_output 7 '*Connection refused*--tcp' trsctl map storage vol
	assert_output 0 '*no RDMA port, so vol accepts TCP, on port 1236' \
		on_server trsctl export vol /dev/vdb --allow 192.0.2.0/24 --save
	assert_output 0 "*$TCP_PATH1*continuing without*"$'\n/dev/trs0' trsctl map storage vol --save
	assert_paths "$NAME" "$TCP_PATH0"
	verify_vdb_io A
	assert_output 0 '*1/1 up*tcp, priority 10, eth0*' trsctl status
	assert_output 0 "*uses TCP*$TCP_PATH0 reaches the server" trsctl doctor
	assert_output 0 '*listens on TCP port 1236, for vol*' on_server trsctl doctor

	trsctl stop
	assert_output 0 '' on_server 'trsctl stop && trsctl apply'
	assert_output 0 '' trsctl apply
	trs-io /dev/trs0 check 8M 4K A
	[[ ! -d /sys/module/rdma_ucm ]]
}

test_an_export_saved_without_tcp_never_gains_it() {
	[[ $TRANSPORT == tcp ]] || skip_case "needs --rdma none"
	set_up_hosts
	run_on_server "mkdir -p ${EXPORT_CONFIG%/*}
		printf '%s\n' 'version = 1' 'device = /dev/vdb' 'device-id = none' 'allow = any' \
			'uuid = $HOST_B' >$EXPORT_CONFIG
		trsctl apply; assert_attribute $EXPORTS/vol/tcp 0
		trsctl stop; trsctl export vol /dev/vdb --save; assert_attribute $EXPORTS/vol/tcp 0"
	assert_output 3 '*Problem: export vol accepts only RDMA*' on_server trsctl status
	assert_output 7 '*Connection refused*' trsctl map storage vol
}

test_tcp_paths_stand_by_and_keep_their_priority() {
	require_rdma
	set_up_hosts
	run_on_server trsctl export vol /dev/vdb --allow any --tcp --save
	assert_output 0 /dev/trs0 trsctl map storage vol --tos 104 --max-io 128K --save
	assert_paths "$NAME" "$PATH0" "$PATH1" "$TCP_PATH0" "$TCP_PATH1"
	wait_for_connected "$CLIENT/$NAME"/paths/*
	assert_output 0 "*4/4 up*$TCP_PATH0 *standby *tcp, priority 10*" trsctl status
	assert_output 0 '' trsctl path set storage "$TCP_PATH1" --priority 60
	trsctl stop
	assert_output 0 '' trsctl apply
	wait_for_connected "$CLIENT/$NAME"/paths/*
	assert_json '.sessions[0] | [.tos, .max_io, (.paths[] | .priority, .health)]' \
		'[104,131072,50,"standby",50,"standby",10,"standby",60,"ok"]' status
	verify_vdb_io P
	assert_output 0 '*' trsctl status
}

test_an_export_changes_its_transport_while_it_runs() {
	require_rdma
	export_and_map_with_trsctl
	assert_paths "$NAME" "$PATH0" "$PATH1"
	assert_output 0 '' on_server trsctl export vol /dev/vdb --tcp
	assert_output 3 '*vol.conf differs*has tcp = yes*' on_server trsctl status
	assert_output 0 '' trsctl path add storage storage
	assert_paths "$NAME" "$PATH0" "$PATH1" "$TCP_PATH0" "$TCP_PATH1"
	assert_attribute "$MAP_CONFIG" "*path = $TCP_PATH1*"
	run_on_server "trsctl apply; assert_attribute $EXPORTS/vol/tcp 0
		trsctl export vol /dev/vdb --tcp --save; assert_attribute $EXPORT_CONFIG '*tcp = yes*'"
	verify_vdb_io C
}

test_exports_with_and_without_tcp_map_in_either_order() {
	require_rdma
	set_up_hosts
	run_on_server 'make_disk old; trsctl export old /dev/test-old --allow any
		trsctl export vol /dev/vdb --allow any --tcp'
	assert_output 0 $'*continuing without those TCP paths\n/dev/trs0' trsctl map storage old
	assert_paths "$NAME" "$PATH0" "$PATH1"
	trsctl unmap old
	assert_output 0 /dev/trs0 trsctl map storage vol
	assert_output 0 /dev/trs1 trsctl map storage old --save
	assert_output 0 /dev/trs1 trsctl map storage old
	assert_json '.sessions[].disks | map(.denied_paths | sort)' \
		"[[],[\"$TCP_PATH0\",\"$TCP_PATH1\"]]" status
	assert_output 0 "*/dev/trs1*$TCP_PATH0 *denied*" trsctl status
	assert_output 0 '*trs_client_disk_denied_paths{*"old"*} 2*' trsctl metrics
	trsctl stop
	assert_output 0 /dev/trs0 trsctl map storage vol --transport tcp
	assert_paths "$NAME+tcp" "$TCP_PATH0" "$TCP_PATH1"
}

test_map_omits_a_transport_that_does_not_respond() {
	require_rdma
	set_up_hosts
	load_module trs_client
	run_on_server 'trsctl export vol /dev/vdb --allow any --tcp; drop_input port tcp dport 1236'
	start_clock
	assert_output 0 /dev/trs0 trsctl map storage vol
	read_clock
	echo "with the TCP port dropped: $ELAPSED ms"
	assert_true "ELAPSED < 5000 * TIMEOUT_SCALE" 'the duration of map'
	assert_paths "$NAME" "$PATH0" "$PATH1"
	trsctl unmap vol

	run_on_server 'accept_input port; remove_rdma_device 0; remove_rdma_device 1'
	start_clock
	assert_output 0 $'*does not respond over RDMA*\n/dev/trs0' trsctl map storage vol --save
	read_clock
	echo "with no RDMA on the server: $ELAPSED ms"
	assert_true "ELAPSED < 8000 * TIMEOUT_SCALE" 'the duration of map'
	assert_paths "$NAME" "$TCP_PATH0" "$TCP_PATH1"
	assert_output 0 '*2/2 up*' trsctl status
	verify_vdb_io N
}

test_tls_needs_only_a_key_and_tlshd() {
	local export_command=(trsctl export vol /dev/vdb --allow key:db --tls --save)

	set_up_hosts
	on_server 'trsctl key new db; trsctl key show db' | trsctl key import db
	assert_output 1 '*tlshd, which is not running*ktls-utils*' on_server "${export_command[@]}"
	assert_output 1 '*tlshd, which is not running*ktls-utils*' trsctl map storage vol --tls
	# shellcheck disable=SC2016
	run_on_both 'add_cleanup kill "$(lab_start_tlshd)"'
	assert_output 0 '' on_server "${export_command[@]}"
	assert_output 6 '*TLS*' trsctl map storage vol --key db
	assert_output 0 /dev/trs0 trsctl map storage vol --tls --save
	trsctl stop
	assert_output 0 '' on_server 'trsctl stop && trsctl apply'
	assert_output 0 '' trsctl apply
	assert_paths "$NAME+tls" "$TCP_PATH0" "$TCP_PATH1"
	verify_vdb_io T
	assert_output 0 '*key db, tls*' trsctl status
	assert_output 0 '*rw, tcp, tls, saved*key db, tls*' on_server trsctl status
}

run_tests
