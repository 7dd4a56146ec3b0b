# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# A write that path 0 delivers or completes after path 1 has carried a newer one.

# Well below the server's heartbeat timeout, so that only a fence can stop the write.
DELAY_SECONDS=$((2 + TIMEOUT_SCALE))

wait_for_late_packets() {
	read_clock
	assert_true "$ELAPSED < $DELAY_SECONDS * 1000" \
		"the newer data was written before the old could arrive"
	wait_for_delayed_packets 0 "$((DELAY_SECONDS + 2))"
}

# send_late_writes: starts writes of pattern A, some of which link 0 delays. Retries if a heartbeat
# detects the delay first and the path receives no write.
send_late_writes() {
	local attempt

	for attempt in 1 2 3; do
		trs-io /dev/trs0 step 4K write 0 16K Z pause write 0 16K A 2>"$SCRATCH/writer" &
		WRITER=$!
		wait_until 10 attribute_matches "/proc/$WRITER/stat" '*) T *'
		delay_link 0 "${DELAY_SECONDS}s"
		start_clock
		kill -CONT "$WRITER"
		until has_exited "$WRITER"; do
			! has_stuck_request "$P0" || return 0
		done
		! counter_satisfies "$P0" failovers '> 0' || return 0
		remove_link_delay 0
		wait_until 10 attribute_matches "$P0/health" ok
	done
	fail "in $attempt attempts no write used the delayed path"
}

has_stuck_request() {
	counter_satisfies "$1" inflight '> 0' && sleep_seconds 0.03 &&
		counter_satisfies "$1" inflight '> 0'
}

assert_late_write_is_fenced() {
	trs-io /dev/trs0 write 0 16K B
	wait_for_late_packets
	assert_backing_data vol 0 16K B
	trs-io /dev/trs0 check 0 16K B
}

run_late_write_on_wire() {
	delay_link 0 0ms
	export_and_map
	set_priorities 50 50
	use_round_robin
	send_late_writes
	wait_for_job 5 "$WRITER"
	assert_counter "$P0" failovers '> 0'
	assert_late_write_is_fenced
	assert_counter "$P1" fences '> 0'
	assert_counter "$P1" retries '> 0'
}

# The first copy of A is held in the device. B follows as soon as the client completes A, which it
# must not do until that copy has completed.
# run_late_write_in_device [SCRIPT]: SCRIPT runs on the server just before the path fails.
run_late_write_in_device() {
	export_and_map "path=$PATH0"
	assert_held_write_is_fenced "$@"
	assert_backing_data vol 0 4K B
}

# For a trs0 that has only path 0, and whose data is on the test disk vol.
assert_held_write_is_fenced() {
	local writer

	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 4K A write 0 4K B &
	writer=$!
	run_on_server wait_for_held_bio vol
	write_attribute "$SESSION/add_path" "$PATH1"
	[[ -z ${1-} ]] || run_on_server "$1"
	# Drop only at the server, which would otherwise detect its unacknowledged heartbeats first.
	run_on_server drop_input cut iif eth0
	wait_until 10 counter_satisfies "$P0" failovers '> 0'
	wait_until 10 is_blocked_or_done "$writer"
	run_on_server control_disk vol release 1
	wait_for_job 5 "$writer"
}
