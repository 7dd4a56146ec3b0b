#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The server reboots or crashes. Its disks are loop devices, whose cache a crash really loses.
# stages: 6.12 6.1 tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

# export_loops NAME...: each is a slice of the disk that survives. "uncached" has no write cache.
export_loops() {
	run_on_server "load_module loop; n=0
		for name in $*; do
			options=(--offset \$((n * 16))M --sizelimit 16M)
			[[ \$name != uncached ]] || options+=(--direct-io=on)
			losetup \${options[*]} /dev/loop\$n $LAB_DATA_DISK
			add_cleanup losetup --detach /dev/loop\$n
			[[ \$name != uncached ]] ||
				write_attribute /sys/block/loop\$n/queue/write_cache write through
			add_cleanup write_attribute /sys/block/loop\$n/queue/write_cache write back
			add_export \$name device=/dev/loop\$((n++))
		done"
}

test_reboot() {
	export_loops vol
	map_export vol
	start_load
	lab_server_reboot
	export_loops vol
	assert_duration 15 "I/O resumed" wait_for_load_progress 15
	stop_load /dev/loop0
}

# One crash covers all scenarios, since a boot is slow.
test_crash() {
	local n writer exports=(unflushed flushed uncached revoked kept idle unmapped)

	export_loops "${exports[@]}"
	for n in 0 1 2; do map_export "${exports[n]}"; done
	map_export revoked sessname=old "path=$PATH0" "host_id=$HOST_A"
	map_export kept sessname=old
	map_export idle
	map_export unmapped
	for n in {0..4}; do trs-io "/dev/trs$n" write 0 64K A flush; done
	trs-io /dev/trs5 write 0 64K A
	sleep_seconds 6
	trs-io /dev/trs6 write 0 64K A
	unmap_disk trs6

	write_attribute "$CLIENT/old/paths/$PATH0/disconnect" 1
	write_attribute "$CLIENT/old/paths/$PATH1/disconnect" 1
	assert_errno EIO trs-io /dev/trs3 write 0 64K X &
	writer=$!
	# The first write after an idle period bypasses the cache.
	trs-io /dev/trs0 write 0 64K A
	trs-io /dev/trs1 write 0 64K B flush
	trs-io /dev/trs2 write 0 64K B
	run_on_server write_attribute "$EXPORTS/revoked/revoke" "$HOST_A"
	# Last, since a flush of one loop device writes out the cache of all.
	trs-io /dev/trs0 write 0 64K B
	lab_server_crash
	export_loops "${exports[@]}"

	echo "unflushed writes are lost, and the disk fails until it is remapped"
	assert_disk_failed trs0 cache_lost
	assert_errno EIO trs-io /dev/trs0 flush
	run_on_server assert_attribute "$EXPORTS/unflushed/data_loss" 1
	write_attribute "$DISK/remap_device" 1
	trs-io /dev/trs0 check 0 64K A write 0 64K C check 0 64K C

	echo "with nothing unflushed, or no cache, nothing fails"
	for n in 1 2; do
		trs-io "/dev/trs$n" check 0 64K B write 0 4K C flush
		assert_attribute "/sys/block/trs$n/trs/state" open
	done

	echo "the server had flushed the idle disk and the unmapped one"
	trs-io /dev/trs5 check 0 64K A
	run_on_server "trs-io /dev/loop6 check 0 64K A
		assert_attribute $EXPORTS/idle/data_loss 0
		assert_attribute $EXPORTS/unmapped/data_loss 0"

	echo "a disconnected writer keeps its slot, and a revoked one stays revoked"
	assert_write_fails EBUSY "$HOST_A" "$MAP" sessname=new "path=$PATH1" device_path=kept \
		"host_id=$HOST_B"
	write_attribute "$CLIENT/old/paths/$PATH0/reconnect" 1
	assert_disk_failed trs3 writer_revoked
	wait_for_job 5 "$writer"
	on_server trs-io /dev/loop3 check 0 64K A
	trs-io /dev/trs4 check 0 64K A write 0 4K C
}

run_tests
