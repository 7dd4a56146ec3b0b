#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Corruption that passes TCP's checksum is detected, counted and retried on another path.
# stages: tcp debug-tcp 6.1

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

select_paths tcp tcp

# In a PDU: the offset's second byte, and a byte of the payload.
HEADER_OFFSET=9
PAYLOAD_OFFSET=200
# The first packet on link 0 that carries 4 KiB of data.
FIRST_DATA_PACKET=(oif eth0 meta length 4096-4400 numgen inc mod 1000000 '==' 0)

map_with_path0_preferred() {
	export_and_map
	set_priorities 20 10
	trs-io /dev/trs0 write 0 4K A
}

# assert_retried_once reads|writes RECEIVER
assert_retried_once() {
	assert_counter "$P0" digest_errors '== 1'
	assert_attribute "$P0/last_error" "*digest mismatch*the $2 received*"
	assert_counter "$P1" retries '== 1'
	assert_counter "$P1" "$1" '> 0'
	assert_counter "$P1" digest_errors '== 0'
	wait_for_connected "$P0"
}

# verify_corrupt_write OFFSET
verify_corrupt_write() {
	map_with_path0_preferred
	corrupt_output once "$1" "${FIRST_DATA_PACKET[@]}"
	trs-io /dev/trs0 write 0 4K B
	on_server trs-io /dev/test-vol check 0 4K B check 4K 64K 0
	assert_retried_once writes server
	run_on_server kernel_log_matches '*digest mismatch*'
}

# verify_corrupt_read OFFSET
verify_corrupt_read() {
	map_with_path0_preferred
	run_on_server corrupt_output once "$1" "${FIRST_DATA_PACKET[@]}"
	trs-io /dev/trs0 check 0 4K A
	assert_retried_once reads client
}

test_a_corrupt_write_header() { verify_corrupt_write "$HEADER_OFFSET"; }
test_a_corrupt_write_payload() { verify_corrupt_write "$PAYLOAD_OFFSET"; }
test_a_corrupt_read_header() { verify_corrupt_read "$HEADER_OFFSET"; }
test_a_corrupt_read_payload() { verify_corrupt_read "$PAYLOAD_OFFSET"; }

test_random_corruption_of_the_only_path_loses_no_data() {
	export_and_map "path=$PATH0"
	start_load trs0 4 512 256K
	run_on_both corrupt_output some 100 oif eth0 meta length gt 200 numgen random mod 25 '==' 0
	wait_until 30 counter_satisfies "$P0" digest_errors '>= 8'
	run_on_both remove_packet_rule some
	stop_load
}

# The rate limit makes each transfer span many runs of the thread that changes the buffer.
test_a_buffer_that_changes_during_io_causes_no_reconnect() {
	run_on_both set_netem 0 rate 80mbit
	export_and_map "path=$PATH0"
	trs-io /dev/trs0 step 1M modify write 0 4M A sum 0 4M step 4K write 0 64K A sum 0 64K \
		>/dev/null &
	wait_until 30 has_exited_or_failed_path "$!"
	assert_counter "$P0" digest_errors '== 0'
	wait "$!"
	assert_no_path_failure "$P0"
	assert_same_data /dev/trs0 /dev/test-vol 1M
}

has_exited_or_failed_path() { has_exited "$1" || attribute_matches "$P0/last_error" '?*'; }

run_tests
