#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Mapping and unmapping leaks nothing.
# stages: 6.12 tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

CASE_TIMEOUT=400
CYCLES=${CYCLES:-1000}
WORKER_COUNT=10

# Several at once, since a cycle is mostly waiting. Each has its own session, and so its own path.
run_worker_cycles() {
	local n disk

	for ((n = 0; n < $2; n++)); do
		write_attribute "$MAP" "sessname=s$1" "path=$PATH0" "device_path=vol$1"
		for disk in /sys/block/trs*; do
			! attribute_matches "$disk/trs/session" "s$1" 2>/dev/null || break
		done
		((n % 25)) || trs-io "/dev/${disk##*/}" write 0 64K A check 0 64K A
		write_attribute "$disk/trs/unmap_device" normal
	done
}

run_cycles() {
	local n jobs=()

	for ((n = 0; n < WORKER_COUNT; n++)); do
		run_worker_cycles "$n" $(($1 / WORKER_COUNT)) &
		jobs+=("$!")
	done
	for n in "${jobs[@]}"; do wait "$n"; done
}

# Kernel memory that cannot be reclaimed, in KiB. MemFree lacks the pages on the per-CPU lists.
# shellcheck disable=SC2016
MEASURE_MEMORY='sync; echo 3 >/proc/sys/vm/drop_caches; echo 1 >/proc/sys/vm/stat_refresh
	awk "/^(MemTotal)/ { used += \$2 } /^(MemFree|Cached|Buffers|AnonPages|SReclaimable):/ { used -= \$2 }
		/^ *count:/ { used -= 4 * \$2 } END { print used }" /proc/{meminfo,zoneinfo} >$SCRATCH/used'

list_resources() { if [[ $TRANSPORT == tcp ]]; then ss -Hnt; else rdma resource; fi; }
resources_equal() { [[ $(list_resources) == "$1" ]]; }

test_1000_cycles() {
	local client_resources server_resources before after

	run_on_server add_exports vol{0..9}
	load_module trs_client
	run_cycles 20
	sleep_seconds 1
	client_resources=$(list_resources)
	server_resources=$(run_on_server "$(declare -f list_resources); list_resources")
	run_on_both "$MEASURE_MEMORY"
	before=("$(<"$SCRATCH/used")" "$(on_server cat "$SCRATCH/used")")
	assert_duration 380 "$CYCLES cycles" run_cycles "$CYCLES"
	wait_until 5 resources_equal "$client_resources"
	run_on_server "$(declare -f list_resources resources_equal)
		wait_until 5 resources_equal '$server_resources'"
	sleep_seconds 1
	run_on_both "$MEASURE_MEMORY"
	after=("$(<"$SCRATCH/used")" "$(on_server cat "$SCRATCH/used")")
	echo "kernel memory grew by $((after[0] - before[0])) KiB in the client" \
		"and $((after[1] - before[1])) KiB in the server"
	assert_true "${after[0]} - ${before[0]} < 3072 && ${after[1]} - ${before[1]} < 3072" \
		"kernel memory growth"
}

run_tests
