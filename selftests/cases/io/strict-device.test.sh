#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The controls of the lab's strict device, on which other cases depend, have their effect.
# stages: 6.12
# needs: --rdma strict:mlx5 --append swiotlb=force

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_mappings_and_vectors_are_reported() {
	local idle_bytes

	require_strict_device
	read_device 0 mapped_bytes
	idle_bytes=$VALUE
	assert_attribute "$STRICT/r0/cq_vectors" ''
	export_and_map "path=$PATH0"
	verify_io
	read_device 0 mapped_bytes
	assert_true "$VALUE > $idle_bytes + 65536" "mapped_bytes with a path"
	assert_attribute "$STRICT/r0/cq_vectors" '+([0-9]) softirq*'
	assert_attribute "$STRICT/r1/cq_vectors" ''
}

test_a_verb_sleeps_or_fails_on_one_device() {
	local job

	require_strict_device
	export_and_map "path=$PATH1"
	control_device 0 fail_verbs create_qp
	! try_write "$SESSION/add_path" "$PATH0" 2>/dev/null || fail "create_qp did not fail"
	assert_errno EINVAL try_write "$STRICT/r0/fail_verbs" destroy_qp
	control_device 0 fail_verbs none
	control_device 0 delay_verbs create_cq
	control_device 0 delay_ms 50000
	write_attribute "$SESSION/add_path" "$PATH0" &
	job=$!
	wait_until 5 attribute_matches "$STRICT/r0/sleeping_verbs" '[1-9]*'
	verify_io
	control_device 0 delay_ms 0
	wait_for_job 10 "$job"
	wait_for_connected "$P0"
}

run_tests
