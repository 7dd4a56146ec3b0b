#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Each kind of address, and each way to write a path.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# What a path over link 1 reports, and the names of the port's parameter and map option.
HCA_NAME=r1 HCA_PORT=1 PORT_PARAMETER=port PORT_OPTION=dest_port
[[ $TRANSPORT != tcp ]] || HCA_NAME=eth1 HCA_PORT=0 PORT_PARAMETER=tcp_port PORT_OPTION=tcp_port

# verify_path_syntax GIVEN SRC DST
verify_path_syntax() {
	local path=$SESSION/paths/$2@$3

	map_export vol "path=$1"
	assert_attribute "$path/state" connected
	assert_attribute "$path/src_addr" "$2"
	assert_attribute "$path/dst_addr" "$3"
	assert_attribute "$path/hca_name" "$HCA_NAME"
	assert_attribute "$path/hca_port" "$HCA_PORT"
	trs-io /dev/trs0 write 0 64K "${PATTERNS[++PATTERN_INDEX]}" check 0 64K \
		"${PATTERNS[PATTERN_INDEX]}"
	run_on_server "trs-io /dev/test-vol check 0 64K ${PATTERNS[PATTERN_INDEX]}
		paths=(\$SERVER/s*/paths/*)
		assert_attribute \${paths[-1]}/src_addr '${2%\%*}*'
		assert_attribute \${paths[-1]}/dst_addr '${3%\%*}*'
		assert_attribute \${paths[-1]}/hca_name $HCA_NAME
		assert_attribute \${paths[-1]}/hca_port $HCA_PORT"
	unmap_disk
	file_is_absent "$SESSION"
}

PATTERNS=({A..Z})

test_ipv4() {
	local src=$PREFIX:${CLIENT_IP4[1]} dst=$PREFIX:${SERVER_IP4[1]}

	export_test_disk vol "allow=ip:${CLIENT_IP4[1]}"
	verify_path_syntax "$dst" "$src" "$dst"
	verify_path_syntax "$src,$dst" "$src" "$dst"
	verify_path_syntax "$src@$dst" "$src" "$dst"
}

test_ipv6() {
	local src=$PREFIX:${CLIENT_IP6[1]} dst=$PREFIX:${SERVER_IP6[1]}

	export_test_disk vol allow=ip:fd00:a1::/64
	verify_path_syntax "$dst" "$src" "$dst"
	verify_path_syntax "$src,$dst" "$src" "$dst"
}

test_ipv6_with_scope() {
	local index

	export_test_disk vol allow=ip:fe80::/64
	read -r index </sys/class/net/eth1/ifindex
	verify_path_syntax "$PREFIX:${SERVER_LL[1]}%eth1" "$PREFIX:${CLIENT_LL[1]}%eth1" \
		"$PREFIX:${SERVER_LL[1]}%eth1"
	verify_path_syntax "$PREFIX:${CLIENT_LL[1]}%$index,$PREFIX:${SERVER_LL[1]}%$index" \
		"$PREFIX:${CLIENT_LL[1]}%$index" "$PREFIX:${SERVER_LL[1]}%$index"
}

test_gid() {
	local src=gid:fd00:00a1:0000:0000:0000:0000:0000:0002
	local dst=gid:fd00:00a1:0000:0000:0000:0000:0000:0001

	require_rdma
	export_test_disk vol "allow=gid:${CLIENT_IP6[1]}"
	map_export vol "path=$src,$dst"
	set -- "$SESSION"/paths/*
	assert_attribute "$1/dst_addr" 'gid:fd00:*a1:*1'
	assert_attribute "$1/hca_name" "$HCA_NAME"
	verify_io
}

test_another_port() {
	run_on_server "modprobe trs_server $PORT_PARAMETER=4321; add_export vol"
	load_module trs_client
	assert_write_fails ECONNREFUSED "${SERVER_IP4[0]}" "$MAP" sessname=s "path=$PATH0" \
		device_path=vol
	map_export vol "$PORT_OPTION=4321"
	assert_attribute "$SESSION/$PORT_OPTION" 4321
	verify_io
}

run_tests
