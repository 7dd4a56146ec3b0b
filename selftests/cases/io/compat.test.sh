#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Each end works with the modules of selftests/build-old-modules on the other.
# stages: compat

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

OLD_MODULES=/trs/build/old-modules
CONFIG=/run/modprobe.d/trs-old.conf
SECRET=a-secret-of-both-builds

# A script that makes modprobe load the old modules on the host that runs it.
USE_OLD_MODULES="modprobe -a rdma_cm ib_core
	mkdir -p ${CONFIG%/*}
	for name in trs_transport trs_client trs_server; do
		echo install \$name insmod $OLD_MODULES/\$name.ko
	done >$CONFIG
	add_cleanup rm -f $CONFIG"
ASSERT_OLD_MODULES='[[ -d /sys/module/trs_transport && ! -d /sys/module/trs_rdma ]]'

# Authentication, all three data modes, the other commands, an async event, and a failover.
verify_session() {
	run_on_both add_key k $SECRET
	export_test_disk vol allow=key:k
	map_export vol key=k
	assert_attribute "$SESSION/dialect" native
	trs-io /dev/trs0 write 16M 512 A write 17M 256K B write 18M 1M C \
		check 16M 512 A check 17M 256K B check 18M 1M C discard 20M 64K flush
	assert_backing_data vol 17M 256K B check 18M 1M C
	run_on_server control_disk vol resize 96
	wait_until 5 attribute_matches /sys/block/trs0/size $((96 * 2048))
	use_round_robin
	start_load trs0 8 4K 16K
	cut_link 0
	wait_for_disconnected "$P0"
	wait_for_path_writes "$P1"
	# No path report is sent to an old server, or expected from an old client.
	assert_stable 1 counter_satisfies "$P1" reconnects '== 0'
	run_on_server "! attribute_matches $SERVER/s/lost_path_count '?*'"
	restore_link 0
	wait_for_connected "$P0"
	wait_for_path_writes "$P0"
	stop_load
	unmap_disk
}

test_an_old_client() {
	eval "$USE_OLD_MODULES"
	verify_session
	eval "$ASSERT_OLD_MODULES"
}

test_an_old_server() {
	run_on_server "$USE_OLD_MODULES"
	verify_session
	run_on_server "$ASSERT_OLD_MODULES"
}

test_an_old_client_loses_a_denied_path() {
	eval "$USE_OLD_MODULES"
	run_on_server "add_export vol allow=ip:${CLIENT_IP4[0]} allow=ip:${CLIENT_IP4[1]}
		add_export other"
	map_export vol
	write_attribute "$MAP" sessname=s device_path=other
	start_load
	run_on_server "write_attribute $EXPORTS/vol/deny ip:${CLIENT_IP4[0]}
		file_is_absent $SERVER/s/paths/$PATH0"
	wait_until 5 attribute_matches "$P0/last_error" '*does not admit*'
	stop_load
	eval "$ASSERT_OLD_MODULES"
}

test_an_old_server_cannot_list() {
	run_on_server "$USE_OLD_MODULES"
	export_and_map
	assert_write_fails EOPNOTSUPP 'older version of trs' "$CLIENT/ctl/list_exports" "path=$PATH0"
	assert_no_path_failure "$P0" "$P1"
}

test_an_old_server_keeps_the_key() {
	run_on_server "$USE_OLD_MODULES"
	run_on_both "add_key k $SECRET; add_key new new-$SECRET"
	export_test_disk vol allow=key:k allow=key:new
	map_export vol key=k
	assert_write_fails EOPNOTSUPP 'older version of trs' "$SESSION/key" new
	assert_attribute "$SESSION/key" k
	assert_no_path_failure "$P0" "$P1"
}

test_an_old_server_refuses_reservations() {
	run_on_server "$USE_OLD_MODULES"
	export_and_map
	assert_errno EOPNOTSUPP trs-pr /dev/trs0 register 0 0xa
	kernel_log_matches '*trs0: *the server lacks persistent reservations*'
	verify_io
	assert_no_path_failure "$P0" "$P1"
}

test_the_server_is_upgraded_under_an_old_client() {
	eval "$USE_OLD_MODULES"
	run_on_server "$USE_OLD_MODULES"
	export_and_map
	run_on_both "$ASSERT_OLD_MODULES"
	start_load
	run_on_server "rmmod trs_server trs_transport; rm $CONFIG; add_export vol
		[[ -d /sys/module/trs_rdma ]]"
	wait_for_load_progress 15
	stop_load
}

test_an_old_server_has_no_shared_writers_and_no_change_of_mode() {
	local mode

	run_on_server "$USE_OLD_MODULES"
	export_and_map
	run_on_server add_export other
	assert_write_fails EOPNOTSUPP 'older trs' "$MAP" sessname=s device_path=other \
		access_mode=shared
	for mode in ro shared; do
		assert_write_fails EOPNOTSUPP 'older trs' "$DISK/access_mode" $mode
	done
	verify_io
	assert_no_path_failure "$P0" "$P1"
}

test_an_old_server_refuses_migrated_metadata() {
	run_on_server "$USE_OLD_MODULES"
	export_and_map
	run_on_server "rmmod trs_server trs_transport; rm $CONFIG; add_export vol"
	verify_io
	run_on_server "rmmod trs_server trs_rdma trs_transport; $USE_OLD_MODULES
		load_module trs_server; compute_uuid vol
		assert_write_fails EUCLEAN 'newer trs' $SERVER/ctl/add_export name=vol \
			device=/dev/test-vol uuid=\$UUID"
}

[[ -d $OLD_MODULES ]] || skip_all "run selftests/build-old-modules first"
run_tests
