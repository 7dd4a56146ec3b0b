#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The files, their values and statistics, and the tracepoints.
# stages: 6.12 6.1 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# Prints each file's name as docs/ABI spells it.
list_files() {
	run_on_both "shopt -s nullglob
		find /sys/class/trs-*/*/ /sys/block/trs*/trs \
			/sys/class/infiniband/*/trs_* \
			/sys/module/trs_!(test_disk)/parameter[s] \
			-type f ! -name uevent ! -path '*/power/*'" |
		sed -E 's|(trs-[a-z]*)/s/|\1/<session>/|; s|/paths/[^/]*|/paths/<src@dst>|
			s|/exports/vol/|/exports/<name>/|; s|/trs0/|/trs<N>/|
			s|/stats/clients/[0-9]*/|/stats/clients/<N>/|
			s|/infiniband/[^/]*|/infiniband/<device>|' | sort -u
}

list_documented() {
	local stats='/sys/class/trs-server/<session>/paths/<src@dst>/stats/'

	{
		sed -n 's/^What:\t*\(.*[^/]\)$/\1/p' "$LIB"/../../docs/ABI/*
		# These have one entry, which lists them in its text.
		sed -n "\|^What:.*$stats\$|,/^\$/p" "$LIB"/../../docs/ABI/*-server |
			tr '\n\t' '  ' |
			sed -E 's/.*connected://; s/\([^)]*\)| and |[,.]/ /g' |
			xargs printf "$stats%s\n"
	} | sort -u
}

test_every_file_is_documented_and_the_reverse() {
	export_and_map mirror_leg=1
	list_files >"$SCRATCH/files"
	list_documented | diff - "$SCRATCH/files"
}

test_attributes_match_the_options() {
	local pair

	export_test_disk vol rnbd=1
	compute_uuid vol
	map_export vol "host_id=$HOST_A" host_disk=1 nr_queues=3 "uuid=$UUID"
	for pair in dialect=native dest_port=1234 "host_id=$HOST_A" key= nr_queues=3 \
		nr_poll_queues=0 tcp_port=1236 tos=-1 pkey=0xffff digest=1 max_io=1048576; do
		assert_attribute "$SESSION/${pair%=*}" "${pair#*=}"
	done
	for pair in state=open reason= session=s mapping_path=vol access_mode=rw host_disk=1 \
		"wwid=$UUID"; do
		assert_attribute "$DISK/${pair%=*}" "${pair#*=}"
	done
	verify_io
	assert_attribute "$P0/health" '@(ok|slow)'
	assert_attribute "$P0/cur_latency" '[1-9]*([0-9]) ns'
	run_on_server "for pair in device=/dev/test-vol uuid=$UUID size=$((64 << 20)) \
		access_mode=rw rnbd=1 state=ok; do
			assert_attribute $EXPORTS/vol/\${pair%=*} \${pair#*=}
		done
		for pair in sessname=s clt_hostname=$HOSTNAME host_id=$HOST_A dialect=native; do
			assert_attribute $SERVER/s/\${pair%=*} \${pair#*=}
		done"
}

test_link_options_are_fixed_for_the_session() {
	local option options=(tos=96 pkey=0x8001 digest=0 max_io=65536)

	run_on_server add_exports vol other
	map_export vol "${options[@]}"
	for option in "${options[@]}"; do
		assert_attribute "$SESSION/${option%=*}" "${option#*=}"
	done
	assert_attribute /sys/block/trs0/queue/max_hw_sectors_kb 64
	verify_io
	for option in tos=0 pkey=2 digest=1 max_io=131072 tcp_port=99; do
		assert_write_fails EINVAL "exists with ${option%=*}" "$MAP" sessname=s \
			device_path=other "$option"
	done
	write_attribute "$MAP" sessname=s device_path=other tos=96 pkey=32769
}

test_two_clients_may_use_one_session_name() {
	run_on_server add_exports vol other
	map_export vol
	run_on_server "load_module trs_client
		write_attribute $MAP sessname=s device_path=other path=ip:${SERVER_IP4[0]} \
			host_id=$HOST_B
		set -- $SERVER/s.*
		assert_attribute \$1/sessname s
		assert_attribute \$1/host_id $HOST_B
		trs-io /dev/trs0 write 0 4K B
		trs-io /dev/test-other check 0 4K B"
	verify_io
}

test_systool_shows_the_session() {
	local text expected

	export_and_map
	text=$(systool -c trs-client -v)
	for expected in 'Class Device = "s"' 'mpath_policy*min-inflight' 'no_path_timeout*-1' \
		'dialect*native'; do
		[[ $text == *$expected* ]] || fail "no '$expected' in: $text"
	done
}

COUNTER_NAMES=(other_ops errors retries fences messages_sent messages_received credit_stalls
	send_queue_stalls digest_errors registrations polled)

test_statistics_are_exact_on_both_sides() {
	local server_stats=$SERVER/s/paths/$PATH0/stats

	export_and_map "path=$PATH0"
	write_attribute "$P0/stats/reset_all" 1
	run_on_server write_attribute "$server_stats/reset_all" 1
	trs-io /dev/trs0 write 0 4K A write 4K 128K A write 132K 512 A check 0 8K A check 8K 64K A \
		flush discard 1M 1M
	assert_attribute "$P0/stats/rdma" "2 $((72 << 10)) 3 $(((132 << 10) + 512)) 0 0"
	assert_attribute "$P0/stats/other_ops" 2
	assert_attribute "$P0/stats/reconnects" '0 0'
	assert_attribute "$P0/stats/messages_sent" '@([7-9]|[12][0-9])'
	assert_attribute "$P0/stats/messages_received" '@([7-9]|[12][0-9])'
	run_on_server "assert_attribute $server_stats/rdma \
			'2 $((72 << 10)) 3 $(((132 << 10) + 512)) 0'
		assert_attribute $server_stats/other_ops 2
		write_attribute $server_stats/rdma 1
		assert_attribute $server_stats/rdma '0 0 0 0 0'
		assert_attribute $server_stats/other_ops 2
		assert_attribute $server_stats/totals '*write_bytes $(((132 << 10) + 512))*'"
}

test_a_reset_preserves_other_files_the_totals_and_the_gauge() {
	local name writer

	export_and_map "path=$PATH0"
	write_attribute "$P0/reconnect" 1
	verify_io
	run_on_server control_disk vol fail 5
	assert_errno EIO trs-io /dev/trs0 check 0 4K 0
	run_on_server 'control_disk vol fail 0; control_disk vol hold 1'
	trs-io /dev/trs0 write 0 4K A &
	writer=$!
	run_on_server wait_for_held_bio vol

	write_attribute "$P0/stats/rdma" 1
	assert_attribute "$P0/stats/rdma" '0 0 0 0 1 0'
	assert_attribute "$P0/stats/reconnects" '1 0'
	assert_attribute "$P0/stats/errors" 1
	write_attribute "$P0/stats/errors" 1
	assert_attribute "$P0/stats/errors" 0
	assert_attribute "$P0/stats/registrations" '[1-9]*'
	write_attribute "$P0/stats/reset_all" 1
	assert_attribute "$P0/stats/rdma" '0 0 0 0 1 0'
	assert_attribute "$P0/stats/reconnects" '0 0'
	for name in "${COUNTER_NAMES[@]}"; do
		read_counter "$P0" "$name"
		[[ $name == messages_* ]] || assert_attribute "$P0/stats/$name" 0
	done
	assert_counter "$P0" errors '== 1'
	assert_counter "$P0" reconnects '== 1'
	assert_counter "$P0" inflight '== 1'
	run_on_server control_disk vol release 1
	wait_for_job 5 "$writer"
	assert_counter "$P0" write_bytes "== $((136 << 10))"
	assert_counter "$P0" inflight '== 0'
}

test_stalls_are_counted() {
	export_test_disk vol
	write_attribute /sys/module/trs_transport/parameters/send_queue_size 4
	delay_link 0 10ms
	map_export vol "path=$PATH0"
	write_attribute "$SESSION/batch_window" 0
	start_load trs0 8 32K 128K
	wait_until 10 counter_satisfies "$P0" send_queue_stalls '> 0'
	stop_load
	write_attribute /sys/module/trs_transport/parameters/send_queue_size 96
	write_attribute "$P0/reconnect" 1
	start_load trs0 64 4K 4K
	wait_until 10 counter_satisfies "$P0" credit_stalls '> 0'
	stop_load
}

test_tracepoints() {
	local event

	export_test_disk vol
	start_tracing
	map_export vol "path=$PATH0"
	verify_io
	write_attribute "$P0/disconnect" 1
	read_attribute "$TRACING/trace"
	for event in link_state send_post send_done receive request reply \
		client_{session,path,path_admin}_state; do
		[[ $VALUE == *" trs_$event: "* ]] || fail "no '$event' event in: $VALUE"
	done
}

run_tests
