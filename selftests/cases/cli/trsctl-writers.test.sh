#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# trsctl with the real driver, when the writer changes or writes are stuck or lost.
# stages: 6.12

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "${0%/*}/../../lib/trsctl-guest.sh"

# map_test_disk [MAP-OPTION...]
map_test_disk() {
	set_up_hosts
	compute_uuid vol
	run_on_server "make_disk vol
		trsctl export vol /dev/test-vol --allow any --uuid $UUID --device-id none --save"
	assert_output 0 /dev/trs0 trsctl map storage vol --path "$PATH0" --save "$@"
}

test_a_revoked_host_returns_only_when_it_is_readmitted() {
	map_test_disk --access-mode migration
	assert_attribute "$MAP_CONFIG" '*access-mode = rw*'
	assert_output 0 /dev/trs0 trsctl map storage vol --access-mode migration
	assert_output 0 "*$HOSTNAME *host *revoked*" on_server \
		"trsctl revoke vol $HOSTNAME && trsctl revoke vol $HOSTNAME && trsctl status"
	wait_for_disk_error 5 trs0 writer_revoked
	assert_output 6 '*trs0: this host was revoked*' trsctl remap --all
	assert_output 0 '' trsctl stop
	assert_output 6 '*this host was revoked*' timeout 20 trsctl apply --wait
	run_on_server trsctl readmit vol "$HOSTNAME"
	assert_output 0 '' trsctl apply

	run_on_server trsctl revoke vol all
	assert_output 0 '' trsctl stop
	assert_output 0 /dev/trs0 trsctl map storage vol --readmit
	run_on_server assert_attribute "$EXPORTS/vol/revoked" ''
}

test_set_changes_access_modes_and_the_saved_files() {
	map_test_disk --read-only
	assert_output 1 '*requires shared=1*' trsctl set vol --access-mode shared
	assert_attribute "$MAP_CONFIG" '*access-mode = ro*'
	run_on_server "trsctl set vol --shared; assert_attribute $EXPORT_CONFIG '*shared = yes*'"
	assert_output 0 '' trsctl set vol --access-mode shared
	assert_output 0 '' trsctl stop
	run_on_server 'trsctl unexport vol 2>/dev/null; trsctl apply'
	assert_output 0 '' trsctl apply
	assert_json '.sessions[0].disks[0].access_mode' '"shared"' status
	assert_output 5 '*access-mode = shared; see trsctl set' \
		trsctl map storage vol --access-mode rw
	assert_output 0 '*rw, shared*export_shared{export="vol"} 1*export_writers{export="vol"} 1*' \
		on_server 'trsctl status; trsctl metrics'
	assert_output 5 '*has 1 shared writer*' on_server trsctl set vol --shared=no
	assert_output 2 '*is for a map*' on_server trsctl set vol --access-mode shared
	assert_output 0 '' trsctl set /dev/trs0 --access-mode migration
	assert_attribute "$MAP_CONFIG" '*access-mode = rw*'
	assert_output 5 '*has 1 writer*' on_server trsctl set vol --shared=no --read-only
	run_on_server assert_attribute "$EXPORTS/vol/shared" 1
	assert_output 0 '' trsctl set trs0 --read-only
	run_on_server "trsctl set vol --read-only; trsctl apply
		assert_attribute $EXPORT_CONFIG '*access-mode = ro*'"
}

test_a_failed_flush_is_reported_until_it_is_acknowledged() {
	map_test_disk
	trs-io /dev/trs0 write 0 4K A
	run_on_server control_disk vol fail 5
	assert_output 1 'trsctl: trs0*flush*' trsctl unmap vol
	file_is_absent /dev/trs0
	run_on_server control_disk vol fail 0
	assert_output 3 '*Problem: export vol may have lost*' on_server trsctl status
	assert_output 0 '*warning: vol may have lost*/dev/trs0' trsctl map storage vol
	run_on_server 'trsctl acknowledge vol; trsctl status >/dev/null
		blockdev --setro /dev/test-vol'
	wait_until 5 attribute_matches /sys/block/trs0/ro 1
	assert_json '.problems | map(test("^/dev/trs0 is read-only: ."))' '[true]' status
	assert_output 3 '*Problem: export vol: *has become read-only' on_server trsctl status
}

test_remap_all_needs_the_disk_to_be_closed() {
	map_test_disk
	trs-io /dev/trs0 write 0 4K A
	run_on_server simulate_crash vol
	wait_for_disk_error 10 trs0 cache_lost
	assert_output 5 'trsctl: trs0*open*' trsctl remap --all </dev/trs0
	assert_output 0 '' trsctl remap --all
	assert_attribute "$DISK/state" open
}

# stop and unexport overlap, so that they share one wait for the driver's timeout.
test_stuck_writes_fail_revoke_stop_and_a_repeated_unexport() {
	local stop_job

	map_test_disk
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 4K A &>/dev/null &
	run_on_server wait_for_held_bio vol
	assert_output 1 '*stays revoked*' on_server trsctl revoke vol all
	assert_output 1 'trsctl: *vol*' on_server trsctl stop &
	stop_job=$!
	run_on_server wait_until 15 file_is_absent "$EXPORTS/vol"
	assert_output 1 'trsctl: *vol*' on_server trsctl unexport vol
	wait "$stop_job"
	run_on_server control_disk vol release 1
	assert_output 0 '*remains and is applied at boot*' on_server trsctl unexport vol
}

run_tests
