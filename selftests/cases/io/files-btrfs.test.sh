#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# An image file on btrfs, which does unaligned direct I/O through the page cache.
# stages: 6.12 6.1
# needs: --full-image

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/files.sh
. "${0%/*}/../../lib/files.sh"

test_io_on_btrfs() {
	make_file_system btrfs 256
	export_and_map_image 32M
	verify_image_io 512
	run_on_server "remove_export vol; umount $IMAGES
		btrfs check --check-data-csum /dev/test-vol >/dev/null 2>&1"
}

run_tests
