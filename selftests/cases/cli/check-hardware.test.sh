#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The hardware check passes on a sound export and fails on a corrupting one, refuses any export
# that is not scratch, and restores the host however it ends.
# stages: 6.12

CASE_TIMEOUT=240
# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

CHECK=/trs/selftests/check-hardware
BOTH_PATHS=(--path "$PATH0" --path "$PATH1")
REPORT=$SCRATCH/report

# assert_report PATTERN...: each matches a whole line.
assert_report() {
	local pattern line

	for pattern; do
		while IFS= read -r line; do
			# shellcheck disable=SC2053
			[[ $line != $pattern ]] || continue 2
		done <"$REPORT"
		fail "the report lacks '$pattern': $(<"$REPORT")"
	done
}

# run_check EXPECTED-STATUS EXPORT [OPTION...]
run_check() {
	local status=0

	$CHECK "${SERVER_IP4[0]}" "${@:2}" &>"$REPORT" || status=$?
	((status == $1)) || fail "the exit status is $status, expected $1: $(<"$REPORT")"
}

remove_configuration() { add_cleanup rm -rf /etc/trs /run/trs; }

assert_host_restored() {
	file_is_absent /sys/module/trs_transport || fail "a module is still loaded"
	file_is_absent /etc/trs/host-id || fail "the host ID was not removed"
	! compgen -G '/tmp/tmp.*' || fail "the temporary directory was not removed"
	run_on_server "assert_attribute $EXPORTS/scratch/clients ''
		trs-io /dev/test-scratch check 0 64M 0"
}

assert_passed() {
	assert_report 'ok * all_paths_connect # * ms' 'ok * data_of_all_sizes_on_each_path # * ms' \
		'ok * failover_from_each_path # * ms' 'ok * outage_of_all_paths # * ms' \
		'# 4k-read-q32 * IOPS * MiB/s * us' '*trs: check-*: path * is up' PASSED
}

test_a_sound_export_passes() {
	remove_configuration
	run_on_server add_export scratch
	run_check 0 scratch --quick "${BOTH_PATHS[@]}"
	assert_passed
	assert_report 'trsctl [0-9]*' 'Linux 6.*' '== trsctl doctor'
	cp "$REPORT" "$LAB_OUT/hardware-report"
	[[ $TRANSPORT != rdma ]] || assert_report 'r0 (*)' 'ok *r0*'
	assert_host_restored
}

test_all_sizes_of_4096_byte_blocks_over_rdma_and_tcp_with_a_key() {
	local secret

	require_rdma
	remove_configuration
	trsctl key new check >/dev/null
	secret=$(trsctl key show check)
	run_on_server "add_cleanup rm -rf /etc/trs /run/trs
		echo $secret | trsctl key import check
		make_disk scratch 64 4096
		trsctl export scratch /dev/test-scratch --tcp --allow key:check"
	run_check 0 scratch --key check --path "$PATH0" --path "$TCP_PATH1"
	assert_passed
	assert_report "# $PATH0: 48 sizes from 4096 to 4198400 bytes" "# $TCP_PATH1: 48 sizes *"
	! grep -r "$secret" "$REPORT" /run/trs || fail "the secret was disclosed"
	assert_host_restored
}

# dm-flakey sets one byte of each write to zero.
test_corrupted_data_fails() {
	remove_configuration
	run_on_server "make_disk scratch; modprobe dm-flakey
		dmsetup create --noudevsync flakey \
			--table '0 131072 flakey /dev/test-scratch 0 0 1000 5 corrupt_bio_byte 32 w 0 0'
		add_cleanup 'remove_export scratch; dmsetup remove --noudevsync flakey'
		add_export scratch device=/dev/dm-0"
	run_check 1 scratch --quick --path "$PATH0"
	assert_report '# trs-io: wrong data at offset *' 'not ok * data_of_all_sizes_on_each_path *' \
		'not ok * data_under_parallel_load *' 'ok * failover_from_each_path # SKIP *' 'FAILED*'
	assert_host_restored
}

assert_nothing_written() {
	VALUE=$(on_server cat "/sys/block/test-$1/test/log")
	[[ $VALUE != *@(write|zeroes)* ]] || fail "the check wrote to $1: $VALUE"
}

test_an_export_with_another_name_or_with_data_is_refused() {
	remove_configuration
	run_on_server "add_export vol; make_disk scratch 65; add_export scratch
		make_disk scratch-small 8; add_export scratch-small
		trs-io /dev/test-scratch write 66556K 4K A; read_attribute /sys/block/test-scratch/test/log"
	run_check 5 vol --quick --path "$PATH0"
	assert_report "*name is 'vol', expected one that starts with \"scratch\""
	run_check 5 scratch-small --quick --path "$PATH0"
	assert_report '*has 8388608 bytes, and the minimum is 67108864'
	run_check 5 scratch --quick --path "$PATH0"
	assert_report '*scratch has data at offset 68153344, expected only zeroes; nothing was written'
	run_check 2 scratch --save
	assert_nothing_written vol
	on_server trs-io /dev/test-scratch check 0 66556K 0 check 66556K 4K A
}

test_an_export_in_use_is_refused() {
	remove_configuration
	export_test_disk scratch
	trsctl map "${SERVER_IP4[0]}" scratch --session s --path "$PATH0" >/dev/null
	write_attribute "$P0/disconnect" 1
	run_check 5 scratch --quick --path "$PATH0"
	assert_report '*scratch is in use as /dev/trs0'
	write_attribute "$P0/reconnect" 1
	trs-io /dev/trs0 write 0 4K 0
	unmap_disk

	# Another host, which is disconnected.
	map_export scratch "host_id=$HOST_A path=$PATH0"
	write_attribute "$P0/disconnect" 1
	add_cleanup "echo 1 >$P0/reconnect"
	# Hides that disk, as it would be on another host.
	unshare --mount bash -c "mount -t tmpfs none /sys/block/trs0/trs && $(declare -f run_check fail)
		CHECK=$CHECK REPORT=$REPORT SERVER_IP4=${SERVER_IP4[0]}
		run_check 5 scratch --quick --path $PATH0"
	assert_report '*cannot map scratch: *writer*'
	write_attribute "$P0/reconnect" 1
	verify_io
}

has_report_line() { grep -qs "$1" "$REPORT"; }

# start_manual_failover SECONDS
start_manual_failover() {
	rm -f "$REPORT"
	$CHECK "${SERVER_IP4[0]}" scratch --quick --manual-failover "$1" "${BOTH_PATHS[@]}" \
		&>"$REPORT" &
	JOB=$!
	wait_until 120 has_report_line 'pull and replace'
}

test_a_silent_link_fails_over_and_other_disks_are_unaffected() {
	remove_configuration
	run_on_server add_exports vol scratch
	trsctl map "${SERVER_IP4[1]}" vol --session s --path "$PATH1" >/dev/null
	start_manual_failover 15
	cut_link 0
	wait_for_disconnected "$CLIENT"/check-*/paths/"$PATH0"
	restore_link 0
	wait_for_job 100 "$JOB" || fail "$(<"$REPORT")"
	assert_report 'ok * failover_with_manual_faults # * ms' PASSED
	verify_io
	assert_no_path_failure "$P1"
	file_exists /etc/trs/host-id || fail "the host ID was removed"
}

test_sigkill_restores_the_host() {
	remove_configuration
	run_on_server add_export scratch
	start_manual_failover 100
	kill -KILL "$JOB"
	wait_until 60 has_report_line INTERRUPTED
	assert_host_restored
}

test_an_unreachable_server_gets_a_report() {
	remove_configuration
	run_check 7 scratch --path "$PATH0"
	assert_report '== trsctl doctor' '== Kernel log' '*cannot map scratch: *' 'FAILED*'
	file_is_absent /sys/module/trs_transport || fail "a module is still loaded"
	on_server $CHECK --describe >"$REPORT"
	assert_report '== RDMA devices' '== Kernel log: *'
}

run_tests
