#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A silent or slow peer holds a bounded amount for a bounded time, and excludes no client.
# stages: tcp debug-tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

select_paths tcp tcp

# They come from the client's own address.
test_sockets_without_a_request() {
	local occupier

	export_test_disk vol
	trs-mock --tcp occupy-port "${SERVER_IP4[0]}" 200 3 >"$SCRATCH/mock" &
	occupier=$!
	wait_until 20 has_output_or_exited "$occupier"
	assert_duration 3 "map beside them" map_export vol "path=$PATH0"
	verify_io
	is_running "$occupier" || wait "$occupier"
	wait_for_job 20 "$occupier"
	cat "$SCRATCH/mock"
	assert_no_path_failure "$P0"
}

has_output_or_exited() { [[ -s $SCRATCH/mock ]] || has_exited "$1"; }

test_unloading_the_server_closes_sockets_without_a_request() {
	local socket_fd

	export_test_disk vol
	exec {socket_fd}<>"/dev/tcp/${SERVER_IP4[0]}/1236"
	printf x >&"$socket_fd"
	assert_duration 3 "the unload" on_server rmmod trs_server trs_tcp
	read -rt 1 -u "$socket_fd" 2>/dev/null || assert_true "$? <= 128" "the socket is closed"
}

# Each also has a healthy path, which must get its export's buffers back.
test_a_client_that_never_reads_or_withholds_its_data() {
	local violation mocks=()

	run_on_server 'add_export never-read tcp=1; add_export withheld-data tcp=1'
	export_and_map
	for violation in never-read withheld-data; do
		trs-mock --tcp violate "$violation" "${SERVER_IP4[@]:0:2}" "$violation" &
		mocks+=("$!")
	done
	sleep_seconds 5
	assert_duration 2 "I/O beside them" verify_io
	for violation in "${mocks[@]}"; do wait "$violation"; done
	assert_no_path_failure "$P0" "$P1"
}

run_tests
