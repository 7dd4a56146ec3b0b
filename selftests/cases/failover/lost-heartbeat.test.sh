#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The loss of one ping or pong, which the adapter would resend only after the heartbeat timeout.
# stages: 6.12

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

# The opcodes of a heartbeat in RoCE's base transport header: native, and RTRS.
SEND_ONLY=4
WRITE_ONLY_WITH_IMMEDIATE=11

# drop_one_heartbeat eval|run_on_server LINK OPCODE: that host drops the next one that it receives.
drop_one_heartbeat() {
	[[ $LAB_RDMA == rxe ]] || skip_case "needs RoCE"
	"$1" "drop_input once iif eth$2 udp dport 4791 @th,64,8 $3 numgen inc mod 1000000 0
		wait_until 5 has_dropped_packets once"
	assert_stable 1 assert_no_path_failure "$P0" "$P1"
	"$1" "nft list table inet once | grep -q 'counter packets 1 '; accept_input once"
}

test_an_idle_path_survives_a_lost_ping_and_a_lost_pong() {
	export_and_map
	drop_one_heartbeat run_on_server 0 $SEND_ONLY
	drop_one_heartbeat eval 1 $SEND_ONLY
}

# Its next ping is due before the server resends the pong.
test_a_path_that_waits_for_a_disk_survives_a_lost_pong() {
	local writer

	export_and_map
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 4K A &
	writer=$!
	run_on_server wait_for_held_bio vol
	drop_one_heartbeat eval 0 $SEND_ONLY
	drop_one_heartbeat eval 1 $SEND_ONLY
	run_on_server control_disk vol release 1
	wait_for_job 5 "$writer"
}

test_a_path_to_an_rnbd_server_survives_a_lost_heartbeat() {
	start_rnbd_server
	map_export vol
	drop_one_heartbeat run_on_server 0 $WRITE_ONLY_WITH_IMMEDIATE
	drop_one_heartbeat eval 1 $WRITE_ONLY_WITH_IMMEDIATE
}

run_tests
