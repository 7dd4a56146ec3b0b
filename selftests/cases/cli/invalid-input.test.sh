#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Invalid input fails with the documented errno, logs the cause, and changes nothing.
# stages: 6.12 6.1 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

OVERLONG_NAME=$(printf 'x%.0s' {1..255})

assert_map_fails() {
	assert_write_fails "$1" "$2" "$MAP" "${@:3}"
	set -- "$CLIENT"/!(ctl|s) /sys/block/trs[1-9]*
	if file_exists "$1" || file_exists "$2"; then fail "the failed map left $*"; fi
}

test_map_device() {
	local valid="sessname=t path=$PATH0 device_path=other" option address

	run_on_server add_exports vol other
	map_export vol
	assert_map_fails EINVAL colour "$valid" colour=red
	assert_map_fails EINVAL sessname "$valid" sessname=u
	assert_map_fails EINVAL sessname "path=$PATH0" device_path=other
	assert_map_fails EINVAL device_path sessname=t "path=$PATH0"
	assert_map_fails EINVAL path sessname=t device_path=other
	for option in ctl a/b a.b "$OVERLONG_NAME" '' $'a\033b'; do
		assert_map_fails EINVAL '@(sessname|session name)' "sessname=$option" \
			"path=$PATH0" device_path=other
	done
	for option in dest_port={0,65536,-1,12x} access_mode=wo uuid=123 host_id=me host_disk=2 \
		nr_queues={0,33} nr_poll_queues=33 heartbeat_timeout_ms={49,5001} \
		tcp_port={0,65536} tos={-2,256} pkey={0,0x8000,0x10000} digest=2 \
		max_io={0,5000,1052672}; do
		assert_map_fails EINVAL "${option%=*}" "$valid" "$option"
	done
	for address in 192.0.2.1 ip:192.0.2.256 ip: ip:fd00::g gid:1 "$PATH0@ip:192.0.2.1" \
		ip:192.0.2.1%eth0 "ip:${CLIENT_IP4[0]},ip:${SERVER_IP6[0]}" tcp: \
		tcp:192.0.2.1:1236 "ip:${CLIENT_IP4[0]},tcp:${SERVER_IP4[0]}"; do
		assert_map_fails EINVAL "${address##*[,@]}" sessname=t device_path=other \
			"path=$address"
	done
	assert_map_fails EEXIST "${SERVER_IP4[0]}" "$valid" "path=$PATH0"
	assert_map_fails EEXIST vol sessname=s device_path=vol
	assert_map_fails EINVAL dest_port sessname=s device_path=other dest_port=99
	assert_map_fails EINVAL host_id sessname=s device_path=other "host_id=$HOST_B"
	assert_map_fails ENOENT nowhere sessname=t "path=$PATH0" device_path=nowhere
	assert_map_fails ENOENT nowhere sessname=s device_path=nowhere
	assert_map_fails EMEDIUMTYPE '@(uuid|different disk)' "$valid" "uuid=$HOST_C"
	assert_map_fails 'ENODEV|EINVAL' none sessname=t device_path=other path=ip:fe80::1%none
	assert_map_fails ENETUNREACH 203.0.113.250 sessname=t device_path=other \
		path=ip:203.0.113.250
	assert_map_fails 'EADDRNOTAVAIL|ENODEV' 192.0.2.77 sessname=t device_path=other \
		"path=ip:192.0.2.77,ip:${SERVER_IP4[0]}"
	verify_io
	assert_no_path_failure "$P0" "$P1"
}

# assert_values_invalid FILE VALUE...
assert_values_invalid() {
	local value before=

	[[ ${1##*/} != @(mpath_policy|*_timeout?(_ms)|*_attempts|*_window|priority|tcp) ]] ||
		before=$(<"$1")
	for value in "${@:2}"; do
		assert_write_fails EINVAL "@($value|${1##*/})" "$1" "$value"
	done
	[[ ! $before || $before == "$(<"$1")" ]] || fail "$1 has changed"
}

test_client_attributes() {
	local file

	export_and_map
	verify_io
	assert_values_invalid "$SESSION/mpath_policy" fastest 3
	assert_values_invalid "$SESSION/no_path_timeout" -2 1000001 soon
	assert_values_invalid "$SESSION/heartbeat_timeout_ms" 49 5001
	assert_values_invalid "$SESSION/max_reconnect_attempts" -2 many
	assert_values_invalid "$SESSION/batch_window" -1 65
	assert_values_invalid "$SESSION/add_path" ip:nonsense
	assert_values_invalid "$P0/priority" -1 101 high
	assert_values_invalid "$DISK/unmap_device" gently
	for file in "$P0"/{remove_path,disconnect,reconnect,stats/{rdma,reset_all}} \
		"$DISK/remap_device"; do
		assert_values_invalid "$file" 0 yes
	done
	assert_write_fails EEXIST "${SERVER_IP4[0]}" "$SESSION/add_path" "$PATH0"
	assert_write_fails EEXIST "${SERVER_IP4[0]}" "$SESSION/add_path" "ip:${SERVER_IP4[0]}"
	exec 3</dev/trs0
	assert_write_fails EBUSY open "$DISK/unmap_device" normal
	verify_io trs0 B
	assert_no_path_failure "$P0" "$P1"
}

# The rest need no second host.
assert_export_fails() {
	assert_write_fails "$1" "$2" "$SERVER/ctl/add_export" "${@:3}"
	set -- "$EXPORTS"/!(vol)
	file_is_absent "$1" || fail "the failed add_export left $1"
}

test_add_export() {
	local valid='name=new device=/dev/test-new' option

	add_export vol
	make_disk new
	assert_export_fails EINVAL colour "$valid" colour=red
	assert_export_fails EINVAL name "$valid" name=twice
	assert_export_fails EINVAL name device=/dev/test-new
	assert_export_fails EINVAL device name=new
	for option in a/b .hidden "$OVERLONG_NAME" ''; do
		assert_export_fails EINVAL name "name=$option" device=/dev/test-new
	done
	for option in uuid=123 access_mode=migration rnbd=2 tcp=2 \
		allow={all,ip:192.0.2.0/33,ip:,tcp:192.0.2.2}; do
		assert_export_fails EINVAL "@(${option%=*}|${option#*=})" "$valid" "$option"
	done
	assert_export_fails EEXIST vol name=vol device=/dev/test-new
	assert_export_fails EEXIST uuid "$valid" "uuid=$UUID"
	assert_export_fails EBUSY /dev/test-vol name=new device=/dev/test-vol
	assert_export_fails EBUSY /dev/vda name=new device=/dev/vda
	assert_export_fails ENOENT /dev/nothing name=new device=/dev/nothing
	assert_export_fails ENOTBLK /dev/null name=new device=/dev/null
	assert_export_fails EINVAL 'key name' "$valid" allow=key:
	assert_export_fails ENOKEY missing "$valid" allow=key:missing
	add_key short too-short
	assert_export_fails 'EINVAL|EKEYREJECTED' 16 "$valid" allow=key:short
	blockdev --setro /dev/test-new
	assert_export_fails EROFS read-only "$valid"
	blockdev --setrw /dev/test-new
	# The debug kernel has no zoned devices.
	if [[ $LAB_KERNEL != debug ]]; then
		modprobe null_blk zoned=1 gb=1
		add_cleanup rmmod null_blk
		assert_export_fails EOPNOTSUPP zoned name=new device=/dev/nullb0
	fi
	write_attribute "$SERVER/ctl/add_export" "$valid"
}

test_a_missing_state_dir() {
	modprobe trs_server state_dir=/var/nowhere/trs
	make_disk new
	assert_export_fails ENOENT 'mkdir -p /var/nowhere/trs' name=new device=/dev/test-new
}

test_export_attributes() {
	local n

	add_export vol
	assert_write_fails ENOENT nowhere "$SERVER/ctl/remove_export" nowhere
	assert_write_fails ENOENT 192.0.2.9 "$EXPORTS/vol/deny" ip:192.0.2.9
	assert_values_invalid "$EXPORTS/vol/allow" everybody ip:192.0.2.0/33
	assert_values_invalid "$EXPORTS/vol/revoke" him
	assert_values_invalid "$EXPORTS/vol/tcp" 2 yes
	assert_values_invalid "$EXPORTS/vol/rescan" 0
	assert_attribute "$EXPORTS/vol/allow" any
	for n in {1..47}; do write_attribute "$EXPORTS/vol/allow" "ip:192.0.2.$n"; done
	assert_write_fails EUSERS 48 "$EXPORTS/vol/allow" ip:192.0.2.48
}

run_tests
