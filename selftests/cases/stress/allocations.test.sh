#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Fails the Nth allocation of an export, a map and a connect, for every N. The client guest is
# also the server, so that one count covers both ends.
# stages: allocations debug-tcp
# shellcheck disable=SC2317

CASE_TIMEOUT=300
# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# An allocation counts if trs is among this many of its callers, in whatever task or interrupt.
: "${ALLOCATION_DEPTH:=5}"

LOOPBACK=$PREFIX:${CLIENT_IP4[0]-}@$PREFIX:${CLIENT_IP4[0]-}

# aim failslab|fail_page_alloc
configure_injector() {
	local dir=/sys/kernel/debug/$1 text start end

	text=$(grep -E ' [tT] .*\[trs_(transport|rdma|tcp|client|server)\]' /proc/kallsyms | sort)
	start=${text%% *} end=${text##*$'\n'}
	write_attribute "$dir/require-start" "0x$start"
	write_attribute "$dir/require-end" "$(printf %#x $((0x${end%% *} + 4096)))"
	write_attribute "$dir/stacktrace-depth" "$ALLOCATION_DEPTH"
	write_attribute "$dir/ignore-gfp-wait" N
	write_attribute "$dir/verbose" 0
	[[ $1 == failslab ]] ||
		{ write_attribute "$dir/min-order" 0; write_attribute "$dir/ignore-gfp-highmem" N; }
	add_cleanup write_attribute "$dir/probability" 0
}

# schedule_failure INJECTOR N: the kernel fails an allocation when its counter is a multiple of
# "interval". The counter cannot be read or reset, but equals the interval after a failure. An
# interval of 1 suspends it.
schedule_failure() {
	local dir=/sys/kernel/debug/$1 count=0 count_file=$SCRATCH/count.$1

	[[ ! -e $count_file ]] || read -r count <"$count_file"
	if (($2 == 1)); then
		echo 1 >"$dir/interval"
	else
		echo $((count + $2)) >"$dir/interval"
		echo $((count + $2)) >"$count_file"
	fi
	echo 1 >"$dir/times"
}

# run_with_injection INJECTOR ACTION: runs ACTION, which may fail, and then undo_ACTION. Sets
# WAS_INJECTED.
run_with_injection() {
	local dir=/sys/kernel/debug/$1 status=0

	echo 100 >"$dir/probability"
	"$2" 2>/dev/null || status=$?
	echo 0 >"$dir/probability"
	read_attribute "$dir/times"
	WAS_INJECTED=$((VALUE == 0))
	((WAS_INJECTED || !status)) || fail "$2 failed with no allocation failing"
	"undo_$2" "$status"
}

# fail_each_allocation ACTION
fail_each_allocation() {
	local injector n

	[[ -d /sys/kernel/debug/failslab ]] || skip_case "needs the debug kernel"
	for injector in failslab fail_page_alloc; do
		configure_injector "$injector"
		for ((n = 0, WAS_INJECTED = 1; WAS_INJECTED; )); do
			schedule_failure "$injector" "$((++n))"
			run_with_injection "$injector" "$1"
		done
		echo "$injector: $((n - 1)) allocations"
		[[ $injector != failslab ]] || assert_true "$n > 3" "the number of injected failures"
		# Trigger the last scheduled failure too, or the counter is unknown.
		while ((n > 1 && !WAS_INJECTED)); do run_with_injection "$injector" "$1"; done
	done
}

# Each undo_ function gets its action's exit status. A successful action must have a working result,
# and a failed one must leave no object.

export_disk() { try_write "$SERVER/ctl/add_export" name=vol device=/dev/test-vol allow=any tcp=1; }

undo_export_disk() {
	(($1)) || remove_export vol
	file_is_absent "$EXPORTS/vol"
}

map_disk() { try_write "$MAP" sessname=s "path=$LOOPBACK" device_path=vol; }

undo_map_disk() {
	if ((!$1)); then
		trs-io /dev/trs0 write 0 4K A check 0 4K A
		unmap_disk
	fi
	file_is_absent /sys/block/trs0
	wait_until 5 file_is_absent "$SESSION"
	wait_until 5 file_is_absent "$SERVER/s"
}

connect_path() { try_write "$SESSION/paths/$LOOPBACK/reconnect" 1; }

undo_connect_path() {
	((!$1)) || connect_path
	wait_for_connected "$SESSION/paths/$LOOPBACK"
	trs-io /dev/trs0 check 0 4K A
}

test_export() {
	load_module trs_server
	load_module trs_tcp
	make_disk vol
	fail_each_allocation export_disk
	export_disk
}

test_map() {
	add_export vol
	load_module trs_client
	fail_each_allocation map_disk
	map_disk
	undo_map_disk 0
}

test_connect() {
	add_export vol
	map_export vol "path=$LOOPBACK"
	trs-io /dev/trs0 write 0 4K A
	fail_each_allocation connect_path
}

run_tests
