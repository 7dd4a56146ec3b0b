#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# File systems on a trs disk keep their files and pass their checkers.
# stages: 6.12 6.1 tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# use_filesystem CHECKER...: the server runs the checker on the backing device.
use_filesystem() {
	local dir=$SCRATCH/mnt

	mkdir -p "$dir"
	mount /dev/trs0 "$dir"
	add_cleanup umount "$dir"
	cp -r /etc/apt /usr/bin/bash "$dir"
	write_attribute "$P0/disconnect" 1
	cp /usr/bin/bash "$dir/deleted"
	sync "$dir/deleted"
	rm "$dir/deleted"
	fstrim "$dir"
	umount "$dir"
	run_on_server "$* /dev/test-vol >$SCRATCH/checker 2>&1 || { cat $SCRATCH/checker; exit 1; }"
	mount /dev/trs0 "$dir"
	diff -r /etc/apt "$dir/apt"
	cmp /usr/bin/bash "$dir/bash"
}

test_ext4() {
	export_and_map
	mkfs.ext4 -q /dev/trs0
	use_filesystem e2fsck -fn
}

test_xfs() {
	run_on_server 'make_disk vol 320; add_export vol'
	map_export vol
	mkfs.xfs -q /dev/trs0
	use_filesystem xfs_repair -n
}

run_tests
