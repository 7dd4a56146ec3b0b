# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# The parts of the mirror's soak that run in the servers and in client2.

MIRROR_DISK=md_trs_soak
MD=/sys/block/$MIRROR_DISK/md
# These files are on the host, and survive a crash.
CHECKPOINT=$LAB_OUT/checkpoint
CHECKER_LOG=$LAB_OUT/checker.log
CHECKER_FAILURE=$LAB_OUT/checker.failed
DAEMON_LOG=$LAB_OUT/daemon.log

# A loop device caches writes in the guest's page cache, which a crash loses.
export_leg() {
	modprobe -a loop trs_server
	losetup --sizelimit 4M /dev/loop0 "$LAB_DATA_DISK"
	add_cleanup losetup --detach /dev/loop0
	add_export leg device=/dev/loop0
}

is_mirror_running() { attribute_matches "/sys/block/$MIRROR_DISK/size" '[1-9]*' 2>/dev/null; }

is_mirror_in_sync() {
	attribute_matches "$MD/degraded" 0 && attribute_matches "$MD/sync_action" idle &&
		attribute_matches "$MD/resync_start" none
}

# Like an application, it opens the mirror as soon as that appears.
run_checker() {
	until is_mirror_running; do sleep_seconds 0.05; done
	trs-soak "$MIRROR_DISK" "$1" "$CHECKPOINT" &
	echo "$!" >"$SCRATCH/checker.pid"
	wait "$!" || : >"$CHECKER_FAILURE"
	rm "$SCRATCH/checker.pid"
}

# start_services SEED: all that runs after a boot.
start_services() {
	trsctl mirror daemon &>>"$DAEMON_LOG" &
	echo "$!" >"$SCRATCH/daemon.pid"
	run_checker "$1" &>>"$CHECKER_LOG" &
	add_cleanup trsctl mirror stop soak --force
	add_cleanup "kill -KILL $! \$(cat $SCRATCH/{daemon,checker}.pid); sleep_seconds 1"
	add_cleanup "{ trsctl status; cat /proc/mdstat; } &>$LAB_OUT/status.log"
}

assert_checker_passes() { [[ ! -e $CHECKER_FAILURE ]] || fail "$(tail -n 1 "$CHECKER_LOG")"; }
signal_checker() { read_attribute "$SCRATCH/checker.pid"; kill "-$1" "$VALUE"; }

# The checker verifies the whole mirror before it exits.
stop_services() {
	signal_checker TERM
	wait_until 120 file_is_absent "$SCRATCH/checker.pid"
	assert_checker_passes
	read_attribute "$SCRATCH/daemon.pid"
	kill "$VALUE"
	wait_until 30 has_exited "$VALUE"
	trsctl mirror stop soak
}

# has_mirror_completed_writes COUNT: sets VALUE to the number of writes.
has_mirror_completed_writes() {
	assert_checker_passes
	is_mirror_running || return
	read -r _ _ _ _ VALUE _ <"/sys/block/$MIRROR_DISK/stat"
	((VALUE >= $1))
}

# wait_for_mirror_writes SECONDS [COUNT]: by default, more than the checker can have in flight.
wait_for_mirror_writes() {
	wait_until "$1" has_mirror_completed_writes 0
	wait_until "$1" has_mirror_completed_writes "$((VALUE + ${2-20}))"
}

# A thread stops only after its I/O has completed.
is_checker_stopped() {
	local task

	assert_checker_passes
	read_attribute "$SCRATCH/checker.pid"
	for task in "/proc/$VALUE"/task/*; do is_stopped "${task#/proc/}" || return; done
}

pause_until_in_sync() {
	signal_checker STOP
	wait_until "$1" is_checker_stopped
	wait_until "$1" is_mirror_in_sync
}
