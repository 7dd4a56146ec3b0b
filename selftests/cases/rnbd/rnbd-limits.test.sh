#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The limits that mainline's RNBD server imposes on a trs client.
# stages: 6.12

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

test_127_paths() {
	local path

	start_rnbd_server always_invalidate=N max_chunk_size=8192
	add_addresses 128
	map_export vol "path=${MANY_PATHS[0]}"
	for path in "${MANY_PATHS[@]:1:126}"; do write_attribute "$SESSION/add_path" "$path"; done
	assert_write_fails EUSERS 127 "$SESSION/add_path" "${MANY_PATHS[127]}"
	use_round_robin
	trs-io /dev/trs0 step 4K write 0 1M A check 0 1M A
	for path in "$SESSION"/paths/*; do assert_counter "$path" writes '> 0'; done
}

# Writes wait until the server drops the path by itself, since nothing else proves that it is gone.
test_a_link_that_stays_silent() {
	cut_rnbd_link_under_load
	wait_until 35 has_server_closed_path "$PATH0"
	kill "$LOAD"
	assert_duration 10 "the held writes ended" wait_for_job 10 "$LOAD"
	echo "I/Os, the longest in ms, and bytes: $(<"$SCRATCH/load")"
	assert_same_data /dev/trs0 /dev/test-vol 1M
	assert_no_path_failure "$P1"
}

run_tests
