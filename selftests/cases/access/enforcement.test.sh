#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The checks that each end enforces against a peer that omits its own.
# stages: mock peers tcp debug-tcp
# needs: --append page_poison=1

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/mock.sh
. "${0%/*}/../../lib/mock.sh"

SECRET=a-secret-of-the-selftests

test_read_only_and_bounds() {
	run_on_server 'add_export vol; add_export frozen access_mode=ro'
	run_mock check-access "${SERVER_IP4[0]}" vol frozen
}

test_only_the_latest_label_of_the_writer_is_stored() {
	run_on_server add_export vol
	run_mock check-label "${SERVER_IP4[0]}" vol
}

# null_blk completes a read without touching its buffer, and no free page holds zeroes.
test_no_stale_memory() {
	run_on_server 'add_exports vol failing
		control_disk failing fail 5
		modprobe null_blk
		add_cleanup rmmod null_blk
		add_export lazy device=/dev/nullb0
		add_cleanup remove_export lazy'
	run_mock check-stale-data "${SERVER_IP4[0]}" vol failing lazy
}

test_client_authentication() {
	run_on_server "add_key k $SECRET; add_export vol allow=key:k"
	run_mock check-auth "${SERVER_IP4[0]}" vol k "$SECRET"
}

test_server_authentication() {
	local secret

	load_module trs_client
	add_key k "$SECRET"
	for secret in another-secret-altogether echo; do
		start_mock_server "$secret"
		assert_write_fails EKEYREJECTED key "$MAP" "$MOCK_OPTIONS" key=k
		! mock_output_contains opened || fail "the client went on to open the export"
		stop_mock_server
	done
	start_mock_server "$SECRET"
	write_attribute "$MAP" "$MOCK_OPTIONS" key=k
	trs-io /dev/trs0 write 0 4K A check 0 4K A
	unmap_disk
}

run_tests
