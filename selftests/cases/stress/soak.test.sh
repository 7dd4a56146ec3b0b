#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Seeded random faults under a checker that tracks every acknowledged write. See docs/soak.md.
# stages: soak tcp strict

: "${SOAK_FAULTS:=36}" "${SOAK_SEED:=1}"
CASE_TIMEOUT=$((120 + 5 * SOAK_FAULTS))
# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
[[ ${SOAK_TRANSPORT-} != mixed ]] || select_paths ip tcp
# shellcheck source=selftests/lib/soak-faults.sh
. "${0%/*}/../../lib/soak-faults.sh"

POLICIES=(round-robin round-robin min-inflight min-latency)

# wait_for_checker_progress SECONDS: until more writes complete than it can have in flight.
wait_for_checker_progress() {
	local LOAD=$CHECKER LOAD_DISK=trs0

	wait_for_load_progress "$1"
}

# Before the log is lost with the server.
check_server_log() {
	! on_server "dmesg | grep -E -A60 '$KERNEL_ERROR_REGEX'" ||
		fail "the server's kernel log has a warning"
}

# pick_fault N: sets FAULT. Each kind occurs once before the weights apply.
pick_fault() {
	local entry

	pick_weighted "${FAULT_WEIGHTS[@]}"
	entry=${FAULT_WEIGHTS[$1]-$CHOICE}
	FAULT=${entry%:*}
}

# inject_fault N
inject_fault() {
	local LINK=$((RANDOM % 2)) DURATION_MS=$((20 + RANDOM % 280)) P

	pick_fault "$1"
	write_attribute "$SESSION/mpath_policy" "${POLICIES[RANDOM % 4]}"
	P=P$LINK P=${!P}
	wait_until 60 attribute_matches "$P/state" connected
	# Half of the time, a mixed session uses both transports at once.
	[[ ${SOAK_TRANSPORT-} != mixed ]] || set_priorities 50 "$((RANDOM % 2 ? 50 : 10))"
	echo "soak: fault $1 is $FAULT, link $LINK, $DURATION_MS ms" >/dev/kmsg
	start_clock
	"fault_$FAULT"
	wait_for_checker_progress 60
	read_clock
	((++COUNTS[$FAULT], TOTAL_MS[$FAULT] += ELAPSED))
}

print_fault_counts() {
	local fault

	for fault in "${FAULT_WEIGHTS[@]%:*}"; do
		[[ ! ${COUNTS[$fault]-} ]] ||
			echo "$fault: ${COUNTS[$fault]} of $((TOTAL_MS[$fault] / COUNTS[$fault])) ms"
	done
}

test_nothing_is_lost() {
	local -A COUNTS TOTAL_MS
	local n

	echo "$SOAK_FAULTS faults from seed $SOAK_SEED, over $PATH0 and $PATH1"
	RANDOM=$SOAK_SEED
	start_netem
	set_up_server
	map_export vol
	trs-soak trs0 "$SOAK_SEED" &
	CHECKER=$!
	wait_for_checker_progress 10
	wait_for_checker_progress 10
	for ((n = 0; n < SOAK_FAULTS; n++)); do
		[[ ! -e $LAB_OUT/stop ]] || break
		inject_fault "$n"
	done
	echo "$n faults in $SECONDS s"
	wait_for_connected "$P0" "$P1"
	kill "$CHECKER"
	wait_for_job 30 "$CHECKER"
	assert_same_data /dev/trs0 /dev/dm-0 8M
	assert_attribute "$SCRATCH/sum.client" "$(on_server trs-io /dev/dm-0 buffered sum 0 8M)"
	print_fault_counts
}

run_tests
