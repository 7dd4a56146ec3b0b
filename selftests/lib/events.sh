# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Assertions about events, on top of lib/lab.sh. Both guests can source this file.

EVENTS=$SCRATCH/events

is_listening_for_uevents() {
	local protocol port groups

	while read -r _ protocol port groups _; do
		[[ "$protocol $port $groups" != "15 $1 00000001" ]] || return 0
	done </proc/net/netlink
	return 1
}

# start_event_monitor [OPTION...]: sets MONITOR. Its lines go to $EVENTS.
start_event_monitor() {
	trsctl monitor "$@" >"$EVENTS" 2>&1 &
	MONITOR=$!
	add_cleanup kill -KILL "$MONITOR"
	echo 0 >"$EVENTS.index"
	wait_until 10 is_listening_for_uevents "$MONITOR"
}

# has_event PATTERN: whether a line after the previous match ends with PATTERN.
has_event() {
	local lines index

	mapfile -t lines <"$EVENTS"
	read -r index <"$EVENTS.index"
	for (( ; index < ${#lines[@]}; index++)); do
		# shellcheck disable=SC2053
		[[ ${lines[index]} == *$1 ]] || continue
		echo "$((index + 1))" >"$EVENTS.index"
		return 0
	done
	read_attribute "$EVENTS"
	return 1
}

# wait_for_events PATTERN...: in this order.
wait_for_events() {
	local pattern

	for pattern; do wait_until 20 has_event "$pattern"; done
}

run_with_events_on_server() { run_on_server ". /trs/selftests/lib/events.sh; ${*@Q}"; }
start_server_event_monitor() { run_with_events_on_server start_event_monitor "$@"; }
wait_for_server_events() { run_with_events_on_server wait_for_events "$@"; }
