#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The limits of docs/protocol.md on links that have not completed login.
# stages: mock tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/mock.sh
. "${0%/*}/../../lib/mock.sh"

# Sets VALUE, in KiB.
read_server_free_memory() { read -r _ VALUE _ < <(on_server grep MemFree /proc/meminfo); }

test_pending_connection_limit() {
	local free

	export_and_map
	add_addresses 3
	read_server_free_memory
	free=$VALUE
	coproc "${MOCK_COMMAND[@]}" exhaust-pending "${SERVER_IP4[0]}" 192.0.2.{10,11,12}
	read -r VALUE <&"${COPROC[0]}"
	echo "$VALUE"
	read_server_free_memory
	echo "the server uses $(((free - VALUE) / 64)) KiB for each of 64 connected queue pairs"
	assert_true "$free - $VALUE <= 64 * 1024" "the memory of the pending queue pairs"
	verify_io
	kill "$COPROC_PID"
	assert_no_path_failure "$P0" "$P1"

	echo "a link that skips login is closed after 10 s, and its queue pairs count no longer"
	wait_until 11 run_mock check-handshakes "${SERVER_IP4[0]}"
	run_mock skip-login "${SERVER_IP4[0]}"
}

test_denied_address() {
	run_on_server add_export vol "allow=ip:${CLIENT_IP4[1]}"
	run_mock connect-denied "${SERVER_IP4[0]}"
	VALUE=$(on_server "dmesg | grep -cF ${CLIENT_IP4[0]}")
	assert_true "$VALUE >= 1 && $VALUE <= 30" "log lines for 50 rejected connects"
}

run_tests
