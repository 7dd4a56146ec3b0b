#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The counters and the rate limits of an export. bench/run tenants measures the rates.
# stages: 6.12 6.1 tcp debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"

VOL=$EXPORTS/vol

# assert_server_counters FILE NAME=VALUE...: FILE is relative to the export's stats.
assert_server_counters() {
	local pair counters

	counters=$'\n'$(on_server cat "$VOL/stats/$1")$'\n'
	for pair in "${@:2}"; do
		[[ $counters == *$'\n'"${pair/=/ }"$'\n'* ]] || fail "$1 lacks $pair: $counters"
	done
}

# set_limit NAME VALUE DISK...: returns once those disks have the limit.
set_limit() {
	local disk

	run_on_server write_attribute "$VOL/$1" "$2"
	for disk in "${@:3}"; do wait_until 5 attribute_matches "/sys/block/$disk/trs/$1" "$2"; done
}

wait_for_server_queue() { run_on_server wait_until 5 attribute_matches "$VOL/throttled_requests" "$1"; }

# assert_min_duration MS DESCRIPTION COMMAND...: a limit allows a burst of 100 ms, and one request.
assert_min_duration() {
	assert_duration 20 "${@:2}"
	assert_true "$ELAPSED >= $1" "$2"
}

# read_in_parallel LENGTH STEP DEVICE...
read_in_parallel() {
	local device job jobs=()

	for device in "${@:3}"; do
		trs-io "$device" step "$2" check 32M "$1" 0 &
		jobs+=("$!")
	done
	for job in "${jobs[@]}"; do wait "$job"; done
}

# start_write_that_waits_on_the_server [ACCESS-MODE-OF-TRS1]: another host's read leaves a debt of
# 256 s. The write of pattern B, job WRITER, then waits on the server, although its own disk has used
# none of the limit.
start_write_that_waits_on_the_server() {
	export_and_map "host_id=$HOST_A"
	map_as_host b "access_mode=${1-ro}"
	trs-io /dev/trs0 write 0 4K A
	set_limit max_bandwidth 4096 trs0 trs1
	trs-io /dev/trs1 check 32M 1M 0
	trs-io /dev/trs0 write 0 4K B 2>/dev/null &
	WRITER=$!
	wait_for_server_queue 1
}

verify_counters() {
	export_and_map "host_id=$HOST_A"
	map_as_host b access_mode=ro
	trs-io /dev/trs0 write 0 4K A write 1M 256K A check 0 4K A flush discard 2M 1M
	trs-io /dev/trs1 check 1M 256K A
	run_on_server control_disk vol fail 5
	assert_errno EIO trs-io /dev/trs1 check 0 4K A
	run_on_server "control_disk vol fail 0
		assert_attribute $VOL/stats/clients/1/client '$HOST_A $HOSTNAME s connected'
		assert_attribute $VOL/stats/clients/2/client '$HOST_B $HOSTNAME b connected'"
	assert_server_counters clients/1/totals reads=1 read_bytes=4096 writes=2 \
		write_bytes=$((260 << 10)) other_ops=2 errors=0 latency_count=5
	assert_server_counters clients/2/totals reads=1 read_bytes=$((256 << 10)) writes=0 errors=1
	assert_server_counters totals reads=2 writes=2 other_ops=2 errors=1 latency_count=6
}

test_each_client_has_its_own_counters_across_reconnects() {
	verify_counters
	write_attribute "$P0/disconnect" 1
	write_attribute "$P1/disconnect" 1
	run_on_server "wait_until 5 file_is_absent $SERVER/s
		assert_attribute $VOL/stats/clients/1/client '* s disconnected'
		write_attribute $VOL/stats/reset_all 1"
	write_attribute "$P0/reconnect" 1
	trs-io /dev/trs0 write 0 4K B
	assert_server_counters clients/1/totals writes=3
	assert_server_counters clients/1/since_reset writes=1 reads=0
	assert_server_counters since_reset writes=1 errors=0 latency_count=1
	assert_server_counters totals writes=3 errors=1
}

test_counters_over_tcp() {
	select_paths tcp tcp
	verify_counters
}

test_a_slow_request_is_in_its_own_bucket() {
	export_and_map
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 4K A &
	run_on_server wait_for_held_bio vol
	assert_server_counters totals inflight=1
	sleep_seconds 1.1
	trs-io /dev/trs0 check 1M 4K 0
	run_on_server control_disk vol release 1
	wait "$!"
	assert_server_counters totals latency_le_1048576us=1 latency_count=2
}

test_invalid_limits_are_rejected() {
	export_test_disk vol max_iops=7 max_bandwidth=8192
	run_on_server "assert_write_fails EINVAL 'from 1 to' $VOL/max_iops -1
		assert_write_fails EINVAL 'from 4096 to' $VOL/max_bandwidth 100
		assert_write_fails EINVAL 'max_iops \"1k\"' $SERVER/ctl/add_export \
			name=x device=/dev/null max_iops=1k
		assert_attribute $VOL/max_iops 7
		assert_attribute $VOL/max_bandwidth 8192"
	map_export vol
	assert_attribute "$DISK/max_iops" 7
	assert_attribute "$DISK/max_bandwidth" 8192
}

test_each_command_counts_and_only_data_uses_bandwidth() {
	export_and_map
	set_limit max_bandwidth $((1 << 20)) trs0
	assert_min_duration 850 "1280 KiB at 1 MiB/s" trs-io /dev/trs0 step 256K write 0 1280K A
	assert_duration 3 "zeroing and discarding 60 MiB" \
		trs-io /dev/trs0 zero 0 30M discard 30M 30M check 0 4K 0
	set_limit max_iops 4 trs0
	assert_min_duration 850 "5 commands at 4 IOPS" \
		trs-io /dev/trs0 flush discard 0 64K zero 0 64K erase 0 64K flush
}

verify_deep_queue() {
	export_test_disk vol max_iops=1
	export_test_disk other
	map_export vol
	map_export other
	LOAD_DISK=trs0 LOAD_EXPORT=vol
	trs-io /dev/trs0 load 64 4K 128K >"$SCRATCH/load" &
	LOAD=$!
	wait_until 10 attribute_matches "$DISK/throttled_requests" '6[0-4]'
	verify_io trs1
	run_on_server assert_attribute "$VOL/throttled_requests" '[01]'
	assert_no_path_failure "$P0" "$P1"
	assert_duration 1 "removing a path" write_attribute "$P1/remove_path" 1
	set_limit max_iops 0 trs0
	stop_load
	assert_no_path_failure "$P0"
}

test_a_deep_queue_waits_in_its_own_disk() { verify_deep_queue; }

test_a_deep_queue_over_tcp() {
	select_paths tcp tcp
	verify_deep_queue
}

test_clients_share_the_limit() {
	export_test_disk vol max_iops=100
	map_export vol
	map_as_host b access_mode=ro
	assert_min_duration 1800 "200 reads at 100 IOPS" \
		read_in_parallel 100K 4K /dev/trs{0,0,0,0,1,1,1,1}
	assert_server_counters totals reads=200 errors=0
	assert_counter "$P0" errors '== 0'
	assert_no_path_failure "$P0" "$P1"
}

test_an_rnbd_client_is_limited() {
	[[ $LAB_RDMA == rxe ]] || skip_case "RTRS needs immediate data"
	modprobe rnbd-client || skip_case "needs mainline RNBD"
	add_cleanup modprobe -r rnbd-client
	export_test_disk vol rnbd=1 max_iops=100
	try_write /sys/class/rnbd-client/ctl/map_device "device_path=vol sessname=r path=$PATH0"
	assert_min_duration 800 "100 reads at 100 IOPS" read_in_parallel 100K 4K /dev/rnbd{0,0,0,0}
	assert_server_counters clients/1/totals errors=0
}

test_a_throttled_write_is_fenced() {
	local path=$P0

	start_write_that_waits_on_the_server
	counter_satisfies "$P0" inflight '== 1' || path=$P1
	write_attribute "$path/disconnect" 1
	wait_until 5 counter_satisfies "$path" failovers '== 1'
	set_limit max_bandwidth 0
	wait_for_job 5 "$WRITER"
	trs-io /dev/trs0 write 0 4K C
	assert_backing_data vol 0 4K C
	assert_server_counters clients/1/totals writes=3
}

test_a_throttled_write_delays_no_revoke_and_never_lands() {
	start_write_that_waits_on_the_server
	assert_duration 3 "the revoke" run_on_server write_attribute "$VOL/revoke" all
	wait_until 5 has_exited "$WRITER"
	! wait "$WRITER" || fail "the revoked host's write succeeded"
	set_limit max_bandwidth 0 trs1
	trs-io /dev/trs1 check 0 4K A
}

test_a_throttled_write_delays_no_preempt_and_abort_and_never_lands() {
	start_write_that_waits_on_the_server migration
	trs-pr /dev/trs0 register 0 0xa reserve 0xa 1
	trs-pr /dev/trs1 register 0 0xb
	assert_duration 3 "the preempt-and-abort" trs-pr /dev/trs1 abort 0xb 0xa 1
	wait_until 5 has_exited "$WRITER"
	! wait "$WRITER" || fail "the preempted host's write succeeded"
	set_limit max_bandwidth 0 trs1
	trs-io /dev/trs1 check 0 4K A
}

test_throttled_requests_delay_no_removal_or_unmap() {
	start_write_that_waits_on_the_server
	trs-io /dev/trs1 check 32M 4K 0 2>/dev/null &
	wait_until 5 attribute_matches /sys/block/trs1/trs/throttled_requests 1
	assert_duration 1 "the forced unmap" unmap_disk trs1 force
	! wait "$!" || fail "the read of an unmapped disk succeeded"
	assert_duration 3 "the removal and the unload" \
		run_on_server "remove_export vol; rmmod trs_server"
	assert_backing_data vol 0 4K A
	run_on_server add_export vol
	wait_for_job 15 "$WRITER"
	assert_attribute "$DISK/max_bandwidth" 0
	assert_backing_data vol 0 4K B
}

test_trsctl_saves_limits_and_shows_clients() {
	run_on_server "add_cleanup rm -rf /etc/trs /run/trs
		trsctl export vol /dev/vdb --allow any --tcp --max-iops 2k --save
		trsctl set vol --max-bandwidth 100M
		trsctl stop
		trsctl apply"
	map_export vol
	trs-io /dev/trs0 write 0 4K A
	assert_output 0 '*/dev/trs0*max 2000 IOPS, max 100M/s*' trsctl status vol
	assert_output 0 "*vol *$HOSTNAME (s) * 1 * 4K *connected*LATENCY*100.0%*" \
		on_server trsctl stats vol
	assert_output 0 "*export*max 2000 IOPS*s * client *" on_server trsctl status vol
	assert_output 0 "*trs_server_export_client_latency_seconds_count{export=\"vol\",*} 1*" \
		on_server trsctl metrics
}

run_tests
