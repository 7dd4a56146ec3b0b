#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A closed socket sends nothing more, and no packet refers to the pages of a request.
# stages: tcp debug-tcp 6.1

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

select_paths tcp tcp

fail_inflight_writes() {
	write_attribute "$P0/disconnect" 1
	write_attribute "$SESSION/no_path_timeout" 0
}

has_queued_packets() { read_qdisc_counters 0; ((QUEUED_COUNT)); }

assert_no_retransmission() {
	! has_dropped_packets late || fail "a closed socket can still retransmit: it sent the write"
}

# With no fence to stop it, a retransmission could follow a second writer's data.
test_a_closed_socket_retransmits_nothing() {
	export_and_map "path=$PATH0"
	run_on_server drop_input cut iif eth0
	assert_errno EIO trs-io /dev/trs0 write 0 4K A &
	wait_until 5 counter_satisfies "$P0" inflight '> 0'
	fail_inflight_writes
	wait_for_job 5 "$!"
	add_packet_rule late output oif eth0 meta length gt 4096 counter drop
	assert_stable $((2 * TIMEOUT_SCALE)) assert_no_retransmission
	VALUE=$(ss -Hnt dst "${SERVER_IP4[0]}")
	[[ ! $VALUE ]] || fail "a closed socket can still retransmit: $VALUE"
}

# The write's packets wait in the qdisc while it fails and its pages get other data. With digests
# the server would discard that data, and hide the reference.
test_a_failed_write_cannot_deliver_later_contents_of_its_pages() {
	local page_cache_fd delay_seconds=$((2 + TIMEOUT_SCALE)) writer

	delay_link 0 0ms
	export_and_map "path=$PATH0" digest=0
	# The server is to execute the write before it learns of the disconnect.
	run_on_server drop_input resets iif eth0 tcp flags rst
	exec {page_cache_fd}</dev/trs0
	assert_errno EIO trs-io /dev/trs0 buffered write 0 16K A pause flush &
	writer=$!
	wait_until 10 pkill --signal 0 --runstates T --parent "$writer"
	delay_link 0 "${delay_seconds}s"
	start_clock
	pkill -CONT --parent "$writer"
	wait_until 5 counter_satisfies "$P0" inflight '> 0'
	wait_until 5 has_queued_packets
	fail_inflight_writes
	wait_for_job 5 "$writer"
	trs-io /dev/trs0 buffered write 0 16K B
	read_clock
	assert_true "$ELAPSED < $delay_seconds * 1000" "the pages changed before they could be sent"
	wait_for_delayed_packets 0 "$((delay_seconds + 2))"
	run_on_server wait_until 5 attribute_matches /sys/block/test-vol/test/log "*write*"
	assert_backing_data vol 0 16K A
	remove_link_delay 0
	write_attribute "$SESSION/no_path_timeout" -1
	write_attribute "$P0/reconnect" 1
	exec {page_cache_fd}<&-
	verify_io
}

# A read's pages wait in the server's qdisc while later reads need buffers.
test_delayed_reads_return_their_own_data() {
	run_on_server 'set_netem 0 delay 20ms; make_disk vol; trs-io /dev/test-vol write 0 4M A'
	export_and_map "path=$PATH0" digest=0
	trs-io /dev/trs0 step 128K check 0 2M A &
	trs-io /dev/trs0 step 128K check 2M 2M A
	wait "$!"
	start_load trs0 8 64K 128K
	wait_until 20 has_completed_writes 30
	stop_load
	assert_no_path_failure "$P0"
}

run_tests
