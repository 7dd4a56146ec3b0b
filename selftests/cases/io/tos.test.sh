#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The option tos marks the packets of a session's paths in both directions.
# stages: 6.12 6.1

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "${0%/*}/../../lib/rnbd.sh"

DSCP=26

# count_packets FAMILY MATCH...: counts such packets in both directions, by whether they have DSCP.
count_packets() {
	local hook rules='add table inet tos'

	for hook in input output; do
		rules+="
		add counter inet tos $hook-marked
		add counter inet tos $hook-unmarked
		add chain inet tos $hook { type filter hook $hook priority 0; }
		add rule inet tos $hook ${*:2} $1 dscp $DSCP counter name $hook-marked
		add rule inet tos $hook ${*:2} $1 dscp != $DSCP counter name $hook-unmarked"
	done
	nft "$rules"
	add_cleanup nft delete table inet tos
}

# assert_packets_marked FAMILY MATCH...: every such packet of some I/O, and there are many.
assert_packets_marked() {
	local counter regex

	count_packets "$@"
	verify_io
	nft list counters table inet tos >"$SCRATCH/counters"
	nft delete table inet tos
	read_attribute "$SCRATCH/counters"
	for counter in {input,output}-{'marked \{\s*packets [1-9]','unmarked \{\s*packets 0 '}; do
		regex="counter $counter"
		[[ $VALUE =~ $regex ]] || fail "no match for '$regex' in: $VALUE"
	done
}

test_roce() {
	[[ $LAB_RDMA == rxe ]] || skip_case "Soft-iWARP ignores the type of service"
	export_test_disk vol
	map_export vol "tos=$((DSCP * 4))" "path=$PATH0"
	assert_packets_marked ip udp dport 4791
	write_attribute "$SESSION/add_path" "ip:${CLIENT_IP6[0]},ip:${SERVER_IP6[0]}"
	write_attribute "$P0/remove_path" 1
	assert_packets_marked ip6 udp dport 4791
}

test_rtrs() {
	start_rnbd_server
	map_export vol "tos=$((DSCP * 4))" "path=$PATH0"
	assert_packets_marked ip udp dport 4791
}

test_tcp() {
	export_test_disk vol tcp=1
	map_export vol "tos=$((DSCP * 4))" "path=$TCP_PATH0"
	assert_packets_marked ip meta l4proto tcp
	write_attribute "$SESSION/add_path" "tcp:${CLIENT_IP6[0]},tcp:${SERVER_IP6[0]}"
	write_attribute "$TCP_P0/remove_path" 1
	assert_packets_marked ip6 meta l4proto tcp
}

run_tests
