#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Over iWARP a heartbeat queues behind the data, so a slow path can exceed the heartbeat timeout.
# stages: siw
# needs: --rdma siw

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_a_write_slower_than_the_heartbeat_timeout_completes() {
	[[ $LAB_RDMA == siw ]] || skip_case "needs iWARP"
	assert_slow_write_completes
}

run_tests
