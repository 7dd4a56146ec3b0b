# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Sessions, paths and load on a client of the lab. The default session name is "s".

# read_addresses ROLE GUEST: sets ROLE_IP4, ROLE_IP6 and ROLE_LL to GUEST's addresses, by link.
read_addresses() {
	local family variable

	for family in IP4 IP6 LL; do
		variable=LAB_${2^^}_$family
		read -ra "$1_$family" <<<"${!variable-}"
	done
}

read_addresses SERVER server
read_addresses CLIENT "${LAB_GUEST-client}"

SESSION=$CLIENT/s

# select_paths ip|tcp ip|tcp: sets the path over each link, and its sysfs directory.
select_paths() {
	PATH0=$1:${CLIENT_IP4[0]-}@$1:${SERVER_IP4[0]-}
	PATH1=$2:${CLIENT_IP4[1]-}@$2:${SERVER_IP4[1]-}
	P0=$SESSION/paths/$PATH0
	P1=$SESSION/paths/$PATH1
}

# select_server GUEST: the addresses, PATH0 and PATH1 then refer to that server.
select_server() {
	read_addresses SERVER "$1"
	select_paths "${PATH0%%:*}" "${PATH1%%:*}"
}

select_paths "$PREFIX" "$PREFIX"
# The same over TCP, whatever the default transport is.
TCP_PATH0=tcp:${CLIENT_IP4[0]-}@tcp:${SERVER_IP4[0]-}
TCP_PATH1=tcp:${CLIENT_IP4[1]-}@tcp:${SERVER_IP4[1]-}
TCP_P0=$SESSION/paths/$TCP_PATH0
TCP_P1=$SESSION/paths/$TCP_PATH1
MAP=$CLIENT/ctl/map_device
DISK=/sys/block/trs0/trs

# The errnos of a map from an address that no export allows. iWARP may drop the reject data.
DENIED_ERRNOS=EACCES
[[ ${LAB_RDMA-} != siw ]] || DENIED_ERRNOS+='|ECONNREFUSED'

# Host IDs, to simulate several clients.
HOST_A=aaaaaaaa-0000-4000-8000-000000000001
HOST_B=bbbbbbbb-0000-4000-8000-000000000002
HOST_C=cccccccc-0000-4000-8000-000000000003

# map_export EXPORT [OPTION...]: with no path option, maps over both links and waits for both.
map_export() {
	local options=${*:2}

	load_module trs_client
	[[ $options == *sessname=* ]] || options+=" sessname=s"
	[[ ${LAB_KERNEL-} != debug || $options == *heartbeat_timeout_ms=* ]] ||
		options+=" heartbeat_timeout_ms=$((150 * TIMEOUT_SCALE))"
	if [[ $options == *path=* ]]; then
		write_attribute "$MAP" "device_path=$1 $options"
		return
	fi
	write_attribute "$MAP" "device_path=$1 $options path=$PATH0 path=$PATH1"
	[[ $options =~ sessname=([^ ]*) ]]
	wait_for_connected "$CLIENT/${BASH_REMATCH[1]}"/paths/*
}

# build_host_options HOST [OPTION...]: sets OPTIONS. Each simulated host has its own session.
build_host_options() {
	local id=HOST_${1^^}

	OPTIONS="sessname=$1 host_id=${!id} path=$PATH0 ${*:2}"
}

map_as_host() { build_host_options "$@"; map_export vol "$OPTIONS"; }

# assert_host_map_fails ERRNO CAUSE HOST [OPTION...]
assert_host_map_fails() {
	build_host_options "${@:3}"
	assert_write_fails "$1" "$2" "$MAP" device_path=vol "$OPTIONS"
	file_is_absent "$CLIENT/$3"
}

# export_test_disk EXPORT [OPTION...]: the client loads its module meanwhile.
export_test_disk() {
	[[ "$PATH0 $PATH1" != *tcp:* || $* == *tcp=* ]] || set -- "$@" tcp=1
	run_on_server add_export "$@" &
	load_module trs_client
	wait "$!"
}

# The common setup: the server's /dev/test-vol becomes /dev/trs0.
export_and_map() { export_test_disk vol; map_export vol "$@"; }
unmap_disk() { write_attribute "/sys/block/${1-trs0}/trs/unmap_device" "${2-normal}"; }

wait_for_connected() {
	local path

	for path; do wait_until 15 attribute_matches "$path/state" connected; done
}

wait_for_disconnected() {
	local path

	for path; do wait_until 10 attribute_matches "$path/state" disconnected; done
}

use_round_robin() { write_attribute "$SESSION/mpath_policy" round-robin; }

# set_priorities PRIORITY-OF-PATH0 PRIORITY-OF-PATH1
set_priorities() { write_attribute "$P0/priority" "$1"; write_attribute "$P1/priority" "$2"; }

# read_counter PATH NAME: sets VALUE to a count from stats/totals.
read_counter() {
	read_attribute "$1/stats/totals"
	[[ $'\n'$VALUE =~ $'\n'$2\ ([0-9]+) ]] || fail "no $2 in $1/stats/totals"
	VALUE=${BASH_REMATCH[1]}
}

counter_satisfies() {
	read_counter "$1" "$2"
	local comparison="$VALUE $3"
	((comparison))
}

# assert_counter PATH NAME COMPARISON
assert_counter() { counter_satisfies "$@" || fail "${1##*/}: $2 is $VALUE, expected $3"; }

# wait_for_path_writes PATH...: until each has completed three more writes.
wait_for_path_writes() {
	local path

	for path; do
		read_counter "$path" writes
		wait_until 10 counter_satisfies "$path" writes "> $VALUE + 2"
	done
}

assert_no_path_failure() {
	local path

	for path; do
		assert_attribute "$path/last_error" ''
		assert_counter "$path" failovers '== 0'
		assert_counter "$path" reconnects '== 0'
	done
}

# A request that waits for a path has not started, so the disk does not count it as in flight.
# has_waiting_io PID: a thread of that process, or of its child, sleeps uninterruptibly.
has_waiting_io() {
	local directory file

	for directory in /proc/+([0-9]); do
		((${directory#/proc/} >= $1)) || continue
		for file in "$directory"/task/*/stat; do
			attribute_matches "$file" '*trs-io) D *' 2>/dev/null || continue
			[[ $directory != "/proc/$1" && $VALUE != *" D $1 "* ]] || return 0
		done
	done
	return 1
}

# is_blocked_or_done PID: the server has received that writer's request and blocks it. Without the
# protection the writer exits instead, and the case then detects the wrong data.
is_blocked_or_done() { has_exited "$1" || on_server grep -qvx 0 "$EXPORTS/vol/blocked_requests"; }

# read_qdisc_counters LINK: sets SENT_COUNT and QUEUED_COUNT, in packets.
read_qdisc_counters() {
	[[ $(tc -s qdisc show dev "eth$1") =~ \ ([0-9]+)\ pkt.*backlog\ [^\ ]+\ ([0-9]+)p ]] ||
		fail "tc shows no counters for eth$1"
	SENT_COUNT=${BASH_REMATCH[1]} QUEUED_COUNT=${BASH_REMATCH[2]}
}

has_sent_packets() { read_qdisc_counters "$1"; ((SENT_COUNT >= $2)); }

# wait_for_delayed_packets LINK SECONDS: until netem has sent the packets that it has queued now.
wait_for_delayed_packets() {
	read_qdisc_counters "$1"
	wait_until "$2" has_sent_packets "$1" "$((SENT_COUNT + QUEUED_COUNT))"
}

# add_addresses COUNT: more addresses on link 0. MANY_PATHS gets a path from each.
add_addresses() {
	local n

	MANY_PATHS=()
	for ((n = 10; n < 10 + $1; n++)); do
		MANY_PATHS+=("$PREFIX:192.0.2.$n@$PREFIX:${SERVER_IP4[0]}")
		echo "address add 192.0.2.$n/24 dev eth0" >&3
		echo "address delete 192.0.2.$n/24 dev eth0" >&4
	done 3>"$SCRATCH/addresses" 4>"$SCRATCH/addresses.undo"
	add_cleanup recover_soft_roce 0
	add_cleanup ip -force -batch "$SCRATCH/addresses.undo"
	ip -batch "$SCRATCH/addresses"
}

# start_load [DISK [THREADS MIN MAX]]: checked random reads and writes, until stop_load.
start_load() {
	LOAD_DISK=${1-trs0}
	read_attribute "/sys/block/$LOAD_DISK/trs/mapping_path"
	LOAD_EXPORT=$VALUE
	trs-io "/dev/$LOAD_DISK" load "${2-4}" "${3-512}" "${4-128K}" >"$SCRATCH/load" &
	LOAD=$!
	wait_for_load_progress
}

has_completed_writes() {
	is_running "$LOAD" || fail "the load has exited"
	read -r _ _ _ _ VALUE _ <"/sys/block/$LOAD_DISK/stat"
	((VALUE >= $1))
}

wait_for_load_progress() {
	has_completed_writes 0
	wait_until "${1-10}" has_completed_writes "$((VALUE + 20))"
}

# finish_load: asserts that no I/O failed. Sets STALL to the longest latency in ms, and LOAD_BYTES.
finish_load() {
	local count

	wait_for_load_progress
	kill "$LOAD"
	wait_for_job 20 "$LOAD"
	read -r count STALL LOAD_BYTES <"$SCRATCH/load"
	echo "$count checked I/Os; the longest took $STALL ms"
}

# stop_load [BACKING-DEVICE]: finish_load, and the backing device has the same data.
stop_load() {
	finish_load
	assert_same_data "/dev/$LOAD_DISK" "${1-/dev/test-$LOAD_EXPORT}" "$LOAD_BYTES"
}

assert_stall_bounded() { assert_true "$STALL <= 1500 * $TIMEOUT_SCALE" "the longest I/O latency"; }

# assert_same_data DEVICE BACKING-DEVICE LENGTH
assert_same_data() {
	on_server trs-io "$2" sum 0 "$3" >"$SCRATCH/sum.server" &
	trs-io "$1" sum 0 "$3" >"$SCRATCH/sum.client"
	wait "$!"
	read_attribute "$SCRATCH/sum.server"
	assert_attribute "$SCRATCH/sum.client" "$VALUE"
}

# assert_backing_data EXPORT OFFSET LENGTH PATTERN
assert_backing_data() { on_server trs-io "/dev/test-$1" check "${@:2}"; }

# build_size_commands PATTERN SIZE...: sets SIZE_COMMANDS, with which trs-io writes one I/O of each
# size, side by side up to SIZES_END, and then checks each.
build_size_commands() {
	local size writes=() checks=()

	SIZES_END=0
	for size in "${@:2}"; do
		writes+=(write "$SIZES_END" "$size" "$1")
		checks+=(check "$SIZES_END" "$size" "$1")
		SIZES_END=$((SIZES_END + size))
	done
	SIZE_COMMANDS=("${writes[@]}" "${checks[@]}")
}

# verify_io [DISK [PATTERN]]: a small and a large write reach the backing device and read back.
verify_io() {
	local pattern=${2-W}

	trs-io "/dev/${1-trs0}" write 8M 4K "$pattern" write 8196K 128K "$pattern" \
		check 8M 132K "$pattern"
	read_attribute "/sys/block/${1-trs0}/trs/mapping_path"
	assert_backing_data "$VALUE" 8M 132K "$pattern"
}

# The substring of reason that docs/ABI specifies for each error_code.
declare -A REASON_SUBSTRINGS=(
	[cache_lost]=lost [writer_revoked]=revoked [identity_changed]='different disk'
	[capacity_reduced]=shrank [device_removed]=removed [protocol_error]=''
)

# assert_disk_error DISK ERROR-CODE
assert_disk_error() {
	local directory=/sys/block/$1/trs substring=${REASON_SUBSTRINGS[$2]?unknown error_code}

	assert_attribute "$directory/error_code" "$2"
	assert_attribute "$directory/reason" "*$substring*"
	assert_attribute "$directory/state" "failed: *$substring*"
}

# wait_for_disk_error SECONDS DISK ERROR-CODE
wait_for_disk_error() {
	wait_until "$1" attribute_matches "/sys/block/$2/trs/error_code" '?*'
	assert_disk_error "${@:2}"
}

# assert_disk_failed DISK ERROR-CODE: it enters that state, and fails reads and writes.
assert_disk_failed() {
	wait_for_disk_error 15 "$@"
	assert_errno EIO trs-io "/dev/$1" check 0 4K 0
	assert_errno EIO trs-io "/dev/$1" write 0 4K X
}

# start_uevent_monitor; wait_for_uevent PATTERN, for "ACTION DEVNAME RESIZE"
start_uevent_monitor() {
	: >"$SCRATCH/uevents"
	busybox uevent busybox sh -c "echo \$ACTION \$DEVNAME \$RESIZE >>$SCRATCH/uevents" &
	wait_until 5 is_uevent_monitor_ready
}

is_uevent_monitor_ready() {
	echo change >/sys/class/mem/null/uevent
	attribute_matches "$SCRATCH/uevents" '*null*'
}
wait_for_uevent() {
	wait_until 5 attribute_matches "$SCRATCH/uevents" "*$1*"
	: >"$SCRATCH/uevents"
}

# The write takes longer than the heartbeat timeout on every path.
assert_slow_write_completes() {
	set_netem 0 rate 3mbit
	set_netem 1 rate 3mbit
	export_and_map
	write_attribute "$SESSION/no_path_timeout" 5
	trs-io /dev/trs0 write 0 1000K A &
	assert_duration 40 "the write" wait_for_job 40 "$!"
	assert_backing_data vol 0 1000K A
}
