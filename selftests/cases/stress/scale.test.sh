#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Time and memory grow linearly with the number of exports, and the former clients of an export
# take bounded memory.
# stages: 6.12

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

CASE_TIMEOUT=900
COUNTS=(250 500 1000)
declare -A COSTS

# measure_step NAME COMMAND...: for the current COUNT.
measure_step() {
	start_clock
	"${@:2}"
	read_clock
	COSTS["$1 (ms)/$COUNT"]=$ELAPSED
}

# measure_server_memory NAME: the kernel's KiB beyond those at the first call.
measure_server_memory() {
	local kib

	kib=$(on_server "sync; echo 3 >/proc/sys/vm/drop_caches
		awk '/^(SUnreclaim|Percpu|VmallocUsed):/ { sum += \$2 } END { print sum }' /proc/meminfo")
	: "${INITIAL_KIB:=$kib}"
	[[ ! ${1-} ]] || COSTS["$1 (KiB)/$COUNT"]=$((kib - INITIAL_KIB))
}

write_configs() {
	local n

	rm -rf /etc/trs/maps.d
	mkdir -p /etc/trs/maps.d
	for ((n = 0; n < COUNT; n++)); do
		echo "path = $PATH0" >"/etc/trs/maps.d/s.v$n.conf"
	done
	run_on_server "mkdir -p /etc/trs/exports.d
		for ((n = 0; n < $COUNT; n++)); do
			printf '%s\n' 'device = /dev/test-v'\$n 'device-id = none' 'allow = any' \
				\"uuid = 7e57d15c-0000-4000-8000-\$((100000000000 + n))\" \
				>/etc/trs/exports.d/v\$n.conf
		done"
}

read_all_disks() {
	local n

	for ((n = 0; n < COUNT; n++)); do wait_until 60 attribute_matches "/sys/block/trs$n/trs/state" open; done
}

reconnect_and_reopen() {
	write_attribute "$P0/disconnect" 1
	run_on_server wait_until 10 file_is_absent "$SERVER/s"
	write_attribute "$P0/reconnect" 1
	run_on_server "for ((n = 0; n < $COUNT; n++)); do
		wait_until 60 attribute_matches $EXPORTS/v\$n/clients '* connected'
	done"
	read_all_disks
}

unmap_all_disks() {
	local n

	for ((n = 0; n < COUNT; n++)); do unmap_disk "trs$n" force; done
}

measure_steps() {
	write_configs
	measure_step 'apply exports' on_server trsctl apply exports
	measure_server_memory 'exports'
	measure_step 'apply maps' trsctl apply maps
	measure_server_memory 'exports with a writer'
	measure_step 'login and reopen' reconnect_and_reopen
	measure_step 'server status' on_server 'trsctl status >/dev/null'
	measure_step 'server metrics' on_server 'trsctl metrics >/dev/null'
	measure_step 'client status' eval 'trsctl status >/dev/null'
	measure_step 'remove mapped exports' on_server trsctl stop
	measure_step 'unmap' unmap_all_disks
}

# Four times the exports cost 4 times as much if that is linear, and 16 times if it is quadratic.
test_costs_grow_linearly_up_to_1000_exports() {
	local key name failed=()

	add_cleanup "rm -rf /etc/trs /run/trs; on_server rm -rf /etc/trs /run/trs"
	require_rdma
	run_on_server "load_module trs_server
		for ((n = 0; n < ${COUNTS[-1]}; n++)); do make_disk v\$n 1; done"
	load_module trs_client
	measure_server_memory
	for COUNT in "${COUNTS[@]}"; do
		measure_steps
		run_on_server 'rm -f /var/lib/trs/7e57d15c-*'
	done
	for key in "${!COSTS[@]}"; do
		[[ $key == */250 ]] || continue
		name=${key%/*}
		echo "$name: ${COSTS[$key]}, ${COSTS[$name/500]}, ${COSTS[$name/1000]}"
		((${COSTS[$name/1000]} <= 8 * ${COSTS[$key]})) || failed+=("$name")
	done
	((${#failed[@]} == 0)) || fail "more than 8 times the cost at 250 exports: ${failed[*]}"
}

test_only_the_latest_disconnected_clients_keep_their_counters() {
	local n

	export_test_disk vol
	for ((n = 1; n <= 68; n++)); do
		map_export vol "sessname=s$n path=$PATH0 access_mode=ro nr_queues=1"
		((n > 1)) || trs-io /dev/trs0 check 0 4K 0
		unmap_disk
	done
	run_on_server "clients=($EXPORTS/vol/stats/clients/*)
		assert_true \"\${#clients[@]} == 65\" 'the number of clients'
		file_is_absent $EXPORTS/vol/stats/clients/3
		assert_attribute $EXPORTS/vol/stats/clients/4/client '* s4 disconnected'
		assert_attribute $EXPORTS/vol/stats/totals 'reads 1?read_bytes 4096*'"
}

run_tests
