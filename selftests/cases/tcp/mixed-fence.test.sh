#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A fence on one transport stops a late write on the other.
# stages: 6.12 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/late-writes.sh
. "${0%/*}/../../lib/late-writes.sh"

# run_mixed PREFIX-OF-PATH0 PREFIX-OF-PATH1 COMMAND
run_mixed() { require_rdma; select_paths "$1" "$2"; "$3"; }

test_rdma_fences_a_tcp_write_on_the_wire() { run_mixed tcp ip run_late_write_on_wire; }
test_tcp_fences_an_rdma_write_on_the_wire() { run_mixed ip tcp run_late_write_on_wire; }
test_rdma_fences_a_tcp_write_in_the_device() { run_mixed tcp ip run_late_write_in_device; }
test_tcp_fences_an_rdma_write_in_the_device() { run_mixed ip tcp run_late_write_in_device; }

run_tests
