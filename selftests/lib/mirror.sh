# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154,SC2053
# The mirror "db", with the legs A, B and C on the guests server, server2 and server3.

ARRAY=md_trs_db DEVICE=/dev/md_trs_db
LEG_A=${LAB_SERVER_IP4%% *}/vol LEG_B=${LAB_SERVER2_IP4%% *}/vol LEG_C=${LAB_SERVER3_IP4%% *}/vol
MIRROR_OPTIONS=(--transport "$TRANSPORT")

# export_legs MIB GUEST...: each exports "vol", on a RAM disk.
export_legs() {
	local guest job jobs=()

	require_guests "${@:2}"
	for guest in "${@:2}"; do
		run_on_guest "$guest" "make_disk vol $1; add_export vol tcp=1" &
		jobs+=("$!")
	done
	load_module trs_client
	load_module raid1
	for job in "${jobs[@]}"; do wait "$job"; done
	add_cleanup 'trsctl mirror stop db --force --forget; rm -rf /etc/trs /run/trs'
}

start_daemon() {
	trsctl mirror daemon 2>>"$SCRATCH/daemon.log" &
	DAEMON=$!
}

stop_daemon() {
	kill "$DAEMON"
	wait "$DAEMON" || true
}

# get_mirror FILTER: sets VALUE to that part of the mirror's JSON.
get_mirror() { VALUE=$(jq -r ".mirrors[0] | $1" < <(trsctl status --json || true)); }

# has_states PATTERN: of the mirror and then each leg, such as "degraded in_sync failed".
has_states() { get_mirror '[.state, .legs[].state] | join(" ")' && [[ $VALUE == $1 ]]; }
has_reason() { get_mirror .reason && [[ $VALUE == $1 ]]; }
wait_for_states() { wait_until "${2-20}" has_states "$1"; }
wait_until_healthy() { wait_for_states 'healthy *' "${1-30}"; }

# create_mirror LEG... [OPTION...]: also starts the daemon, and waits until the legs are equal.
create_mirror() {
	start_daemon
	assert_output 0 "*$DEVICE" trsctl mirror create db "$@" "${MIRROR_OPTIONS[@]}"
	wait_until_healthy
}

start_mirror_load() {
	LOAD_DISK=$ARRAY
	trs-io "$DEVICE" load 4 4K "${1-16K}" >"$SCRATCH/load" &
	LOAD=$!
	wait_for_load_progress
}

# assert_legs_equal GUEST...: compares the backing devices, without md.
assert_legs_equal() {
	local guest expected size

	read_attribute "/sys/block/$ARRAY/size"
	size=$((VALUE * 512))
	for guest; do
		VALUE=$(on_guest "$guest" trs-io "${BACKING_DEVICE-/dev/test-vol}" sum 1M "$size")
		[[ $VALUE == "${expected:=$VALUE}" ]] || fail "the leg on $guest differs from that on $1"
	done
}

# get_written_bytes DISK: sets VALUE.
get_written_bytes() {
	read -r _ _ _ _ _ _ VALUE _ <"/sys/block/$1/stat"
	VALUE=$((VALUE * 512))
}

# find_leg_disk INDEX: sets LEG_DISK.
find_leg_disk() {
	get_mirror ".legs[$1].device"
	LEG_DISK=${VALUE#/dev/}
}

# Leaves this host's legs as a crash would: md writes nothing more, and only /etc/trs remains.
crash_mirror() {
	stop_daemon
	trsctl mirror stop db --force 2>/dev/null
	rm -r /run/trs
}
