#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The data path stays within each vendor's limits when DMA is not bounced. Messages are then
# larger than in the strict stages, and bulk transfers use SGEs instead of MRs.
# stages: 6.12
# needs: --rdma strict:mlx5

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

verify_profile() {
	require_strict_device
	run_on_both replace_device 0 "$1"
	export_and_map "path=$PATH0"
	build_size_commands A 512 4608 32768 66048 123392 1049088
	trs-io /dev/trs0 shift 512 "${SIZE_COMMANDS[@]}"
	assert_backing_data vol 0 "$SIZES_END" A
	trs-io /dev/trs0 scatter shift 3584 write 0 16K B write 16K 200K B check 0 216K B
	start_load trs0 32 512 128K
	wait_until 20 has_completed_writes 100
	stop_load
	assert_no_path_failure "$P0"
}

test_mlx5() { verify_profile mlx5; }
test_e810() { verify_profile e810; }
test_x722() { verify_profile x722; }
test_bnxt_re() { verify_profile bnxt_re; }
test_cxgb4() { verify_profile cxgb4; }

run_tests
