# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Cases of trsctl-host.sh: TCP paths, priorities, link options and TLS.

TCP_PATH=tcp:192.0.2.2@tcp:192.0.2.1 LOOPBACK_PATH=tcp:127.0.0.1@tcp:127.0.0.1

# open_port listen|refuse|drop: sets PORT to a port of 127.0.0.1 that treats a connection so.
open_port() {
	local fd

	exec {fd}< <(exec python3 -c '
import socket, sys, time
server = socket.create_server(("127.0.0.1", 0), backlog=16 if sys.argv[1] == "listen" else 0)
address = server.getsockname()
if sys.argv[1] == "drop":  # a full accept queue drops SYNs
    client = socket.create_connection(address)
if sys.argv[1] == "refuse":
    server.close()
    server = socket.socket()
    server.bind(address)
print(address[1], flush=True)
time.sleep(30)' "$1")
	read -r -u "$fd" PORT
}

make_fake_tcp_session() {
	make_fake_session "$1"
	write_files "$CLIENT/$1" tcp_port=1236 tls=0 digest=1 tos=-1 pkey=0xffff max_io=1048576
	make_fake_path "$CLIENT/$1/paths/$TCP_PATH"
	write_files "$CLIENT/$1/paths/$TCP_PATH" priority=10 health=standby hca_name=eth0 hca_port=0
	write_files "$CLIENT/$1/paths/$PATH0" priority=50
	write_files "$CLIENT/$1/paths/$PATH1" priority=50
}

make_fake_tlshd() { write_files "$ROOT/proc/77" comm=tlshd; }

test_link_options_and_tcp_paths_reach_the_driver() {
	local line

	write_files "$CLIENT/ctl" map_device=
	write_map_config s.vol 'TOS = 0x68' 'pkey = 32769' 'max_io = 128 KiB' 'tcp-port = 99' \
		'digest = off' 'path = TCP:192.0.2.2@192.0.2.1' 'path = tcp:[FD00::1]' \
		'path = tcp:127.0.0.1,tcp:192.0.2.3' 'path = tcp:fe80::1%lo'
	assert_output 1 '*unmapped immediately*' trsctl apply
	line="* tcp_port=99 digest=0 tos=104 pkey=0x8001 max_io=131072 * path=$TCP_PATH"
	line+=' path=tcp:fd00::1 path=tcp:127.0.0.1@tcp:192.0.2.3 path=tcp:fe80::1%lo'
	assert_attribute "$CLIENT/ctl/map_device" "$line"
	for line in 'tos = 256|*0 to 255' 'tos = 0x|*0 to 255' 'pkey = 0x8000|*partition key' \
		'pkey = 65536|*partition key' 'max-io = 128|*multiple of 4K' \
		'max-io = 2M|*multiple of 4K' 'max-io = 4 1|*multiple of 4K' \
		'path = ip:192.0.2.2@tcp:192.0.2.1|*not one path' 'transport = udp|*rdma, tcp or any' \
		'path-priority = tcp=101|*from 0 to 100' 'path-priority = 60|*PATH=N' \
		'path-priority = rdma 7|*specified twice'; do
		write_map_config s.vol 'server = 127.0.0.1' 'path-priority = rdma=6' "${line%|*}"
		assert_output 2 "*s.vol.conf:3: ${line#*|}*" trsctl apply --check
	done
	assert_output 2 '*"tcp:192.0.2.0/24" is not*' trsctl export v /dev/null --allow tcp:192.0.2.0/24
}

test_link_options_are_saved_and_compared() {
	local file=$ETC/maps.d/s.vol.conf

	make_fake_tcp_session s
	make_fake_disk trs0 s vol
	assert_output 0 /dev/trs0 trsctl map a vol --session s --path "$TCP_PATH" --save
	assert_output 0 'version?server?uuid?path?path?path' cut -d ' ' -f 1 "$file"
	write_files "$CLIENT/s" tos=104 pkey=0x8001 max_io=65536 digest=0 tcp_port=99
	assert_output 3 '*has digest = no, but * yes*has tos = 104, but * -1*' trsctl status
	assert_output 5 '*already mapped*tos = 104*' trsctl map a vol --session s --tos 8
	assert_output 0 /dev/trs0 trsctl map a vol --session s --pkey 32769 --max-io 64k --save
	assert_attribute "$file" '*tcp-port = 99?digest = no?tos = 104?pkey = 0x8001?max-io = 65536'
	assert_json '[.problems, (.sessions[0] | .tcp_port, .digest, .tos, .pkey, .max_io, .tls)]' \
		'[[],99,false,104,32769,65536,false]' status
}

test_discovery_without_rdma_uses_only_a_port_that_listens() {
	local map=(trsctl map 127.0.0.1 vol --tcp-port)

	write_files "$CLIENT/ctl" map_device=
	open_port refuse
	assert_output 7 "*port $PORT: Connection refused*export with --tcp" "${map[@]}" "$PORT"
	assert_output 3 "*FAULT  $LOOPBACK_PATH: no listener on port $PORT*" \
		trsctl doctor 127.0.0.1 --tcp-port "$PORT"
	open_port drop
	assert_output 7 '*timed out*firewalls' timeout 6 "${map[@]}" "$PORT"
	open_port listen
	assert_output 7 '*this host has no RDMA port*' "${map[@]}" "$PORT" --transport rdma
	assert_attribute "$CLIENT/ctl/map_device" ''
	assert_output 1 '*skipping path *@tcp:127.0.0.2*unmapped immediately*' \
		trsctl map 127.0.0.1,127.0.0.2 vol --tcp-port "$PORT"
	assert_attribute "$CLIENT/ctl/map_device" "?sessname=*@127-0-0-1 * path=$LOOPBACK_PATH"
	assert_output 1 '*unmapped immediately*' "${map[@]}" "$PORT" --transport tcp
	assert_attribute "$CLIENT/ctl/map_device" "*@127-0-0-1+tcp * path=$LOOPBACK_PATH"

	make_fake_tcp_session s
	write_files "$CLIENT/s" "tcp_port=$PORT"
	assert_output 0 '' trsctl path add s tcp:127.0.0.1
	assert_attribute "$CLIENT/s/add_path" "?$LOOPBACK_PATH"
}

test_a_transport_must_match_the_paths() {
	make_fake_tcp_session s
	make_fake_disk trs0 s vol
	assert_output 2 '*--path 192.0.2.1 contradicts --transport tcp' \
		trsctl map a vol --transport tcp --path 192.0.2.1
	assert_output 5 "*has the path $TCP_PATH, which is not rdma*" \
		trsctl map a vol --session s --transport rdma
	assert_output 2 '*cannot be reached with transport = rdma' \
		trsctl map tcp:127.0.0.1 vol --transport rdma
}

test_a_priority_is_set_saved_and_applied() {
	local file=$ETC/maps.d/s.vol.conf paths=$CLIENT/s/paths
	local lines=("path = $PATH0" "path = $PATH1" "path = $TCP_PATH")

	make_fake_tcp_session s
	make_fake_disk trs0 s vol
	write_map_config s.vol "${lines[@]}"
	assert_output 2 '*path set requires --priority' trsctl path set s tcp
	assert_output 2 '*path remove has no option --priority' trsctl path remove s tcp --priority 1
	assert_output 0 '' trsctl path set s 192.0.2.2 --priority 60
	assert_attribute "$paths/$PATH0/priority" '50?60'
	assert_attribute "$paths/$TCP_PATH/priority" '10?60'
	assert_attribute "$paths/$PATH1/priority" 50

	make_fake_tcp_session s
	write_map_config s.vol "${lines[@]}"
	write_files "$paths/$TCP_PATH" priority=60
	assert_output 3 "*path $TCP_PATH has priority 60, but * has 10" trsctl status
	assert_output 0 '' trsctl path set s tcp --priority 60
	assert_attribute "$file" "*path-priority = $TCP_PATH=60"
	assert_output 0 '*' trsctl status
	write_files "$paths/$TCP_PATH" priority=10
	assert_output 0 '' trsctl apply
	assert_attribute "$paths/$TCP_PATH/priority" '10?60*'
	assert_output 0 '' trsctl path remove s tcp
	assert_output 1 0 grep -c priority "$file"

	make_fake_tcp_session s
	write_map_config s.vol "${lines[@]}" "path-priority = $PATH1=50" 'path-priority = rdma 5'
	assert_output 3 '*192.0.2.2@192.0.2.1 has priority 50, but * has 5' trsctl status
	[[ $VALUE != *'198.51.100.1 has priority'* ]]
}

test_tls_reports_what_is_missing() {
	local map=(trsctl map 127.0.0.1 vol --tls)

	write_files "$CLIENT/ctl" map_device=
	assert_output 2 '*tls = yes requires the option key*' "${map[@]}"
	trsctl key new db
	assert_output 2 '*192.0.2.1 is an RDMA path' "${map[@]}" --path 192.0.2.1
	assert_output 2 '*contradicts transport = rdma' "${map[@]}" --transport rdma
	make_fake_modules "$KERNEL" A no
	assert_output 1 "*no TLS on kernel $KERNEL: it requires Linux*" "${map[@]}"
	make_fake_modules "$KERNEL" A yes
	assert_output 1 '*tlshd, which is not running*ktls-utils*' "${map[@]}"
	assert_attribute "$CLIENT/ctl/map_device" ''

	mkdir -p "$ROOT/run/systemd/system"
	write_files "$ROOT/proc/77" 'stat=77 (tlshd) S 1'
	write_files "$ROOT/bin" "systemctl=#!/bin/sh
		[ \"\$*\" = 'start tlshd.service' ] && echo tlshd >$ROOT/proc/77/comm"
	chmod +x "$ROOT/bin/systemctl"
	open_port refuse
	assert_output 7 '*Connection refused*' env "PATH=$ROOT/bin:$PATH" "${map[@]}" --tcp-port "$PORT"
	assert_attribute "$ROOT/proc/77/comm" tlshd

	trsctl key new other
	assert_output 2 '*tls = yes requires the option key*' "${map[@]}"
	write_export_config 'tls = yes' 'tcp = no'
	assert_output 2 '*vol.conf: tls = yes contradicts tcp = no' trsctl apply --check
}

test_status_shows_transports_priorities_and_digest_errors() {
	local labels="session=\"s\",path=\"$TCP_PATH\""

	make_fake_tcp_session s
	make_fake_disk trs0 s vol
	assert_output 0 \
		"*3/3 up*ok *rdma, priority 50, r0/1, 25us*$TCP_PATH *standby *tcp, priority 10, eth0, 25us*" \
		trsctl status
	assert_json '[.sessions[0].paths[] | [.transport, .priority]]' \
		'[["rdma",50],["rdma",50],["tcp",10]]' status
	write_files "$CLIENT/s/paths/$TCP_PATH/stats" digest_errors=2 'totals=digest_errors 5'
	assert_output 3 "*digest errors 2*Problem: s: path $TCP_PATH received corrupt data*" \
		trsctl status
	assert_output 0 "*$TCP_PATH standby * tcp * 10 * 2*" trsctl top --count 1
	assert_output 0 "*trs_client_path_info{$labels,transport=\"tcp\"} 1*" trsctl metrics
	[[ $VALUE == *"trs_client_path_priority{$labels} 10"* ]]
	[[ $VALUE == *"trs_client_path_health{$labels,health=\"standby\"} 1"* ]]
	[[ $VALUE == *"trs_client_path_digest_errors_total{$labels} 5"* ]]
	trsctl metrics | "$PROMTOOL" check metrics
}

test_status_shows_tls_and_what_it_lacks() {
	make_fake_export vol
	write_files "$EXPORTS/vol" tcp=0 tls=0
	mkdir -p "$ROOT/sys/class/infiniband/trst0a1b2c3d"
	assert_output 3 '*Problem: export vol accepts only RDMA*--tcp' trsctl status
	write_files "$EXPORTS/vol" tcp=1 tls=1
	assert_output 3 '*rw, tcp, tls*requires TLS, but has no key*tlshd is not running*' trsctl status
	write_files "$EXPORTS/vol" allow=key:db
	make_fake_tlshd
	make_fake_tcp_session s
	write_files "$CLIENT/s" tls=1 key=db
	assert_output 0 '*min-inflight, key db, tls*' trsctl status
	assert_json '[.exports[0].tcp, .exports[0].tls, .sessions[0].tls]' '[true,true,true]' status
	assert_output 0 '*trs_client_session_tls{session="s"} 1*trs_server_export_tls{export="vol"} 1*' \
		trsctl metrics
}

test_doctor_checks_tcp_and_tls() {
	make_fake_modules "$KERNEL" A yes
	assert_output 0 '*ok *has no RDMA port, so it uses TCP*note *tlshd is not running*' trsctl doctor
	make_fake_export vol
	assert_output 3 '*FAULT  export vol accepts only RDMA*' trsctl doctor
	write_files "$EXPORTS/vol" tcp=1 tls=1
	write_files "$ROOT/sys/module/trs_server" "version=$(<"$TOP/VERSION")" srcversion=Aserver
	write_files "$ROOT/sys/module/trs_server/parameters" tcp_port=1236
	write_files "$ROOT/proc/net" 'tcp=   0: 010200C0:04D4 020200C0:9000 01 00000000:00000000'
	assert_output 3 '*FAULT *does not listen on TCP port 1236*FAULT  tlshd is not running*' \
		trsctl doctor
	write_files "$ROOT/proc/net" "tcp6=   0: $(printf %032d 0):04D4 $(printf %032d 0):0000 0A 0:0"
	make_fake_tlshd
	assert_output 0 '*listens on TCP port 1236, for vol*tlshd is running' trsctl doctor
	write_files "$EXPORTS/vol" tcp=0 tls=0
	assert_output 3 '*note *another service listens on TCP port 1236*' trsctl doctor
}

test_doctor_reports_adapter_limits_and_swiotlb() {
	local device=$ROOT/sys/class/infiniband/r0
	local limits=$'trs_limits=max_send_sge 3\nmax_sge_rd 1\nsend_sge 3\nclient_max_io 262144'

	make_fake_session s
	write_files "$CLIENT/s" nr_queues=8
	write_files "$ROOT/sys/module/trs_rdma" version=
	write_files "$device" "$limits"$'\nbounces 0\nserver_error max_sge_rd is 0'
	assert_output 3 \
		'*r0 has max_send_sge 3, max_sge_rd 1*uses send_sge 3*client_max_io 262144*FAULT  a server cannot use r0: max_sge_rd is 0*' \
		trsctl doctor
	[[ $VALUE != *swiotlb* ]]
	write_files "$device" "$limits"$'\nbounces 1\nqueue_pair_mapped_kb 3072'
	assert_output 3 '*note   DMA of r0 uses a swiotlb of 64M, and trs needs 80M*swiotlb=81920*' \
		trsctl doctor
	write_files "$ROOT/proc" 'cmdline=quiet swiotlb=16384,force'
	assert_output 3 '*FAULT  DMA of r0 uses a swiotlb of 32M*' trsctl doctor
	write_files "$ROOT/sys/kernel/debug/swiotlb" io_tlb_nslabs=131072
	assert_output 3 '*ok     DMA of r0 uses a swiotlb of 256M*' trsctl doctor
}
