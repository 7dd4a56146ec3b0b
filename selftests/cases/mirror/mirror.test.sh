#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A mirror survives the loss of a server, restores its leg, and never serves stale data.
# stages: 6.12 6.1
# needs: --servers 3 --clients 2

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/mirror.sh
. "${0%/*}/../../lib/mirror.sh"

CASE_TIMEOUT=150

check_failover_and_return() {
	export_legs 16 server server2
	create_mirror "$LEG_A" "$LEG_B"
	trsctl monitor >"$SCRATCH/events" &
	start_mirror_load
	labctl partition client server2
	wait_for_states 'degraded in_sync failed'
	finish_load
	assert_true "$STALL <= 3000 * $TIMEOUT_SCALE" "the longest I/O latency"
	assert_output 3 "*Problem: mirror db is degraded: $LEG_B is failed*" trsctl status
	assert_output 0 '*trs_mirror_state{mirror="db",state="degraded"} 1*' trsctl metrics
	assert_output 0 'Mirror db is degraded*' trsctl top --count 1
	labctl reconnect
	wait_until_healthy
	assert_legs_equal server server2
	wait_until 5 attribute_matches "$SCRATCH/events" '*mirror_degraded*mirror_healthy*'
}

test_a_leg_fails_and_returns() { check_failover_and_return; }

test_a_leg_fails_and_returns_over_tcp() {
	MIRROR_OPTIONS=(--transport tcp)
	check_failover_and_return
}

# md clears a bit 5 to 10 s after its last write.
has_clean_bitmap() { attribute_matches /proc/mdstat '*bitmap: 0/*'; }

export_durable_leg() {
	run_on_guest "$1" "load_module loop
		losetup --sizelimit 16M /dev/loop0 $LAB_DATA_DISK
		add_cleanup losetup --detach /dev/loop0
		add_export vol device=/dev/loop0"
}

test_a_crash_of_a_server_copies_only_the_changes() {
	local written_bytes

	export_legs 16 server
	export_durable_leg server2
	create_mirror "$LEG_A" "$LEG_B" --force
	trs-io $DEVICE write 0 1M A
	wait_until 20 has_clean_bitmap
	find_leg_disk 1
	labctl kill server2
	trs-io $DEVICE write 4M 128K B
	get_written_bytes "$LEG_DISK"
	written_bytes=$VALUE
	labctl start server2
	export_durable_leg server2
	wait_until_healthy
	get_written_bytes "$LEG_DISK"
	echo "copied $((VALUE - written_bytes)) bytes"
	assert_true "$VALUE - $written_bytes < 15 * 1048576 / 20" "the bytes copied"
	labctl partition client server
	trs-io $DEVICE check 0 1M A check 4M 128K B
}

test_every_write_is_durable() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B"
	run_on_server 'until attribute_matches /sys/block/test-vol/test/log ""; do :; done'
	trs-io $DEVICE write 0 4K A
	run_on_server assert_disk_log vol 'write 1048576 4096 fua *'
}

test_a_stale_leg_does_not_start() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B" --save
	trs-io $DEVICE write 0 64K A
	labctl partition client server2
	trs-io $DEVICE write 0 64K B
	crash_mirror
	labctl reconnect
	labctl partition client server
	assert_output 7 "*$LEG_B may lack the latest writes, so it waits for $LEG_A*--force*" \
		trsctl mirror start db
	start_daemon
	wait_for_states 'stale *'
	file_is_absent $DEVICE
	labctl reconnect
	wait_until_healthy
	trs-io $DEVICE check 0 64K B
	assert_legs_equal server server2
}

test_the_surviving_leg_starts_alone() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B" --save
	labctl partition client server2
	trs-io $DEVICE write 0 64K B
	crash_mirror
	start_daemon
	wait_for_states 'degraded in_sync missing'
	trs-io $DEVICE check 0 64K B
}

test_the_last_leg_waits() {
	local writer

	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B"
	labctl partition client server2
	trs-io $DEVICE write 0 64K A
	labctl partition client server
	trs-io $DEVICE write 0 64K B &
	writer=$!
	wait_for_states 'blocked in_sync failed'
	assert_stable 2 is_running "$writer"
	labctl reconnect
	wait_for_job 20 "$writer"
	wait_until_healthy
	assert_legs_equal server server2
}

test_three_legs_need_a_majority() {
	local writer

	export_legs 4 server server2 server3
	create_mirror "$LEG_A" "$LEG_B" "$LEG_C" --save
	labctl partition client server3
	trs-io $DEVICE write 0 64K A
	labctl partition client server2
	trs-io $DEVICE write 0 64K B &
	writer=$!
	sleep_seconds 4
	is_running "$writer" || fail "a write completed on one leg of three"

	echo "the stale leg completes the majority"
	labctl reconnect client server3
	wait_for_job 20 "$writer"
	wait_for_states 'degraded in_sync failed in_sync'

	echo "a majority starts from its newest leg"
	crash_mirror
	labctl reconnect
	labctl partition client server
	start_daemon
	wait_for_states 'degraded missing in_sync in_sync' 30
	trs-io $DEVICE check 0 64K B
	labctl reconnect
	wait_until_healthy
	assert_legs_equal server server2 server3
}

test_another_host_takes_over() {
	local start=(on_guest client2 trsctl mirror start db "$LEG_A" "$LEG_B" "${MIRROR_OPTIONS[@]}")

	require_guests client2
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B"
	run_on_guest client2 add_cleanup 'trsctl mirror stop db --force --forget; rm -r /run/trs'
	trs-io $DEVICE write 0 64K A
	assert_output 5 '*has a writer*trsctl revoke vol*' "${start[@]}"

	echo "each host reaches one server, and only the first writes"
	labctl partition client server2
	labctl partition client2 server
	trs-io $DEVICE write 0 64K B
	on_guest server2 trsctl revoke vol all
	assert_output 7 '*may lack the latest writes*' "${start[@]}"

	echo "after its last revoke, the first host's writes fail"
	on_server trsctl revoke vol all
	wait_for_states 'stopped *'
	labctl reconnect
	assert_output 0 "*$DEVICE" "${start[@]}"
	on_guest client2 trs-io $DEVICE check 0 64K B
}

test_a_fenced_host_regains_no_majority() {
	require_guests client2
	export_legs 4 server server2 server3
	create_mirror "$LEG_A" "$LEG_B" "$LEG_C"
	run_on_guest client2 add_cleanup 'trsctl mirror stop db --force --forget; rm -r /run/trs'
	labctl partition client server3
	wait_for_states 'degraded in_sync in_sync failed'
	on_server trsctl revoke vol all
	on_guest server3 trsctl revoke vol all
	on_guest client2 "trsctl mirror start db $LEG_A $LEG_B $LEG_C ${MIRROR_OPTIONS[*]} &&
		trs-io $DEVICE write 0 64K B && trsctl mirror stop db" &>/dev/null
	labctl reconnect
	wait_until 20 has_reason '*readmit*'
	on_guest server3 trsctl readmit vol all
	wait_until 20 has_reason '*another host has started*'
	has_states 'blocked *'
}

test_a_forced_start_is_never_merged() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B" --save
	trs-io $DEVICE write 0 128K A
	labctl partition client server2
	trs-io $DEVICE write 0 64K B
	crash_mirror
	labctl reconnect
	labctl partition client server
	assert_output 0 "*warning*$DEVICE" trsctl mirror start db --force
	trs-io $DEVICE check 0 128K A write 64K 64K C
	start_daemon
	labctl reconnect
	wait_until 20 has_reason '*diverged*'
	trsctl mirror stop db 2>/dev/null
	assert_output 5 '*diverged*--source*' trsctl mirror start db
	assert_output 0 "*$DEVICE" trsctl mirror start db --force --source "$LEG_A"
	trs-io $DEVICE check 0 64K B check 64K 64K A
	trsctl mirror replace db "$LEG_B" "$LEG_B" --force
	wait_until_healthy
	assert_legs_equal server server2
}

# damage_leg GUEST: changes data behind the mirror's back, and has the export report a loss.
damage_leg() {
	run_on_guest "$1" "trs-io /dev/test-vol write 2M 64K ${2-X}"
	map_export vol sessname=other "path=$PREFIX:${3%/*}"
	trs-io /dev/trs0 write 3M 4K Z
	run_on_guest "$1" simulate_crash vol tcp=1
	write_attribute "$DISK/unmap_device" force
}

test_a_leg_that_lost_writes_gets_a_full_copy() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B"
	trs-io $DEVICE write 0 3M A
	wait_until 20 has_clean_bitmap
	trsctl mirror stop db
	damage_leg server X "$LEG_A"
	assert_output 0 $DEVICE trsctl mirror start db
	trs-io $DEVICE check 0 3M A
	wait_until_healthy
	assert_legs_equal server server2
	run_on_server wait_until 5 attribute_matches "$EXPORTS/vol/data_loss" 0

	echo "both legs have lost writes"
	wait_until 20 has_clean_bitmap
	trsctl mirror stop db
	damage_leg server X "$LEG_A"
	damage_leg server2 Y "$LEG_B"
	assert_output 0 "*may have lost writes*$DEVICE" trsctl mirror start db
	wait_until_healthy
	assert_legs_equal server server2
}

test_a_label_without_its_data_or_the_reverse() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B"
	trs-io $DEVICE write 0 64K A
	on_server trs-io /dev/test-vol check 0 4K 0
	trsctl mirror stop db

	echo "an export has another disk's contents"
	on_server trs-io /dev/test-vol write 0 2M X
	assert_output 0 $DEVICE trsctl mirror start db
	trs-io $DEVICE check 0 64K A
	wait_until 20 has_reason '*holds other data*'
	on_server trs-io /dev/test-vol check 0 2M X

	echo "a blank disk gets a full copy"
	on_server trs-io /dev/test-vol write 0 2M 0
	wait_until_healthy
	assert_legs_equal server server2
	trsctl mirror stop db

	echo "a server has lost its state_dir"
	run_on_server 'remove_export vol; rm /var/lib/trs/7e57*; add_export vol tcp=1'
	assert_output 7 '*may lack the latest writes*no mirror label*' trsctl mirror start db
	assert_output 0 "*$DEVICE" trsctl mirror start db --force
	trsctl mirror replace db "$LEG_A" "$LEG_A" --force
	wait_until_healthy
	trs-io $DEVICE check 0 64K A
}

test_a_failing_device_is_retried_with_backoff() {
	export_legs 4 server server2
	create_mirror "$LEG_A" "$LEG_B"
	start_mirror_load
	run_on_guest server2 control_disk vol fail 5
	wait_until 20 has_reason '*keeps failing*'
	finish_load
	run_on_guest server2 control_disk vol fail 0
	wait_until_healthy 40
	assert_legs_equal server server2
}

run_tests
