#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Soft-iWARP passes pages to TCP by reference. No page is reused while TCP can still send it.
# stages: siw
# needs: --rdma siw

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_large_reads_on_a_delayed_link_return_their_own_data() {
	local index readers=()

	[[ $LAB_RDMA == siw ]] || skip_case "needs Soft-iWARP"
	run_on_server 'set_netem 0 delay 20ms; make_disk vol; trs-io /dev/test-vol write 0 32M A'
	export_and_map "path=$PATH0"
	for index in {0..7}; do
		trs-io /dev/trs0 step 1M check "$((4 * index))M" 4M A &
		readers+=("$!")
	done
	for index in "${readers[@]}"; do wait "$index"; done
}

has_write_arrived() { ! assert_backing_data vol 0 4K 0 2>/dev/null; }

# The write's pages stay in the send buffer of a closed socket, which delivers them after the outage.
test_a_failed_write_cannot_deliver_later_contents_of_its_pages() {
	local page_cache_fd

	[[ $LAB_RDMA == siw ]] || skip_case "needs Soft-iWARP"
	export_and_map "path=$PATH0"
	# TCP grows its send buffer only under load.
	trs-io /dev/trs0 write 8M 8M W
	exec {page_cache_fd}</dev/trs0
	# The server is to complete its fetch before it learns of the disconnect.
	run_on_server drop_input fin iif eth0 tcp flags fin
	run_on_server drop_input large iif eth0 meta length '>' 1500
	{
		trs-io /dev/trs0 buffered write 0 160K A flush || true
		trs-io /dev/trs0 buffered write 0 160K B
	} &
	wait_until 5 attribute_matches /sys/block/trs0/inflight '* [1-9]*'
	sleep_seconds 0.5
	# A closed socket answers data with a reset.
	drop_input data iif eth0 tcp flags psh
	write_attribute "$P0/disconnect" 1
	write_attribute "$SESSION/no_path_timeout" 0
	sleep_seconds 1
	run_on_server accept_input large
	wait_until 10 has_write_arrived
	assert_backing_data vol 0 160K A
	accept_input data
	run_on_server accept_input fin
	write_attribute "$P0/reconnect" 1
	wait_for_job 10 "$!"
	exec {page_cache_fd}<&-
}

run_tests
