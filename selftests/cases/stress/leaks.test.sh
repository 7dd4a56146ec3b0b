#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# kmemleak finds nothing. A scan takes seconds, so selftests/run ends with this file.
# stages: last

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_nothing_leaked() {
	file_exists /sys/kernel/debug/kmemleak || skip_case "needs kmemleak"
	run_on_both check_for_leaks
}

run_tests
