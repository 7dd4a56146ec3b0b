#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Shared exports, with a session for each simulated host.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"

map_shared() {
	local host

	for host; do map_as_host "$host" access_mode=shared; done
}

verify_shared_admission() {
	export_test_disk vol
	assert_host_map_fails EOPNOTSUPP shared=1 a access_mode=shared
	run_on_server write_attribute "$EXPORTS/vol/shared" 1
	map_as_host a
	assert_host_map_fails EBUSY "$HOST_A" b access_mode=shared
	unmap_disk trs0
	map_shared a b
	assert_host_map_fails EBUSY 'shared writers' c
	assert_host_map_fails EBUSY 'shared writers' c access_mode=migration
	map_shared c
	trs-io /dev/trs0 write 0 4K A
	trs-io /dev/trs1 check 0 4K A write 0 256K B
	run_on_server "rmmod trs_server; add_export vol shared=1 tcp=1
		assert_attribute $EXPORTS/vol/clients '$HOST_A * a shared *b shared *c shared *'"
	trs-io /dev/trs2 check 0 256K B write 0 4K C
	trs-io /dev/trs0 check 0 4K C
	assert_attribute "$DISK/access_mode" shared
}

test_shared_writers_exclude_all_others() { verify_shared_admission; }
test_shared_writers_over_tcp() { select_paths tcp tcp; verify_shared_admission; }

# Host A cannot send a fence, and its own blocked I/O would not stop host B.
test_a_failed_write_cannot_overtake_another_host() {
	delay_link 0 0ms
	export_test_disk vol shared=1
	map_as_host a
	write_attribute "$DISK/access_mode" shared
	map_export vol sessname=b "host_id=$HOST_B" "path=$PATH1" access_mode=shared
	write_attribute "$CLIENT/a/no_path_timeout" 1
	delay_link 0 7s
	assert_errno EIO trs-io /dev/trs0 write 0 512 A
	trs-io /dev/trs1 write 0 512 B
	wait_for_delayed_packets 0 9
	assert_backing_data vol 0 512 B
}

# hold_write_of_a: maps A and B, and holds a write of A in the device.
hold_write_of_a() {
	export_test_disk vol shared=1
	map_shared a b
	run_on_server control_disk vol hold 1
	trs-io /dev/trs0 write 0 4K A 2>/dev/null &
	run_on_server wait_for_held_bio vol
}

assert_write_of_b_lands_last() {
	local writer

	trs-io /dev/trs1 write 0 4K B &
	writer=$!
	wait_until 10 is_blocked_or_done "$writer"
	run_on_server control_disk vol release 1
	wait_for_job 5 "$writer"
	assert_backing_data vol 0 4K B
}

test_a_revoke_fences_one_host() {
	local revoke

	hold_write_of_a
	run_on_server write_attribute "$EXPORTS/vol/revoke" "$HOST_A" &
	revoke=$!
	wait_for_disk_error 5 trs0 writer_revoked
	assert_write_of_b_lands_last
	wait "$revoke"
	assert_no_path_failure "$CLIENT/b/paths/$PATH0"
	run_on_server assert_attribute "$EXPORTS/vol/clients" "$HOST_B * b shared connected"
	write_attribute "$DISK/remap_device" 1
	assert_attribute "$DISK/access_mode" shared
	verify_io trs0
}

# The server's own client module has another boot ID.
test_a_rebooted_host_replaces_only_its_own_slot() {
	hold_write_of_a
	write_attribute "$CLIENT/a/paths/$PATH0/disconnect" 1
	run_on_server "load_module trs_client
		write_attribute $MAP sessname=rebooted host_id=$HOST_A device_path=vol \
			access_mode=shared path=$PREFIX:${SERVER_IP4[0]},$PREFIX:${SERVER_IP4[0]}
		assert_attribute $EXPORTS/vol/clients \
			'$HOST_B * b shared connected?$HOST_A +([^ ]) rebooted shared connected'"
	assert_write_of_b_lands_last
	write_attribute "$CLIENT/a/paths/$PATH0/reconnect" 1
	assert_disk_failed trs0 writer_revoked
	assert_backing_data vol 0 4K B
}

# Host B has flushed all its writes, but has read those of A. So has the sole writer at the end.
test_a_cache_loss_fails_every_shared_writer() {
	export_test_disk vol shared=1
	map_shared a b
	trs-io /dev/trs1 write 4K 4K B flush
	trs-io /dev/trs0 write 0 4K A
	trs-io /dev/trs1 check 0 4K A
	write_attribute "$CLIENT/b/paths/$PATH0/disconnect" 1
	run_on_server simulate_crash vol shared=1
	assert_disk_failed trs0 cache_lost
	write_attribute "$DISK/remap_device" 1
	verify_io trs0
	echo "the remap of A does not hide the loss from B"
	write_attribute "$CLIENT/b/paths/$PATH0/reconnect" 1
	assert_disk_failed trs1 cache_lost
	unmap_disk trs1
	unmap_disk trs0
	map_shared a
	trs-io /dev/trs0 write 0 4K A flush
	run_on_server simulate_crash vol shared=1
	assert_disk_failed trs0 cache_lost
}

test_an_open_drops_cached_pages() {
	export_test_disk vol shared=1
	map_shared a
	map_as_host b access_mode=shared host_disk=1
	# An MBR whose first partition is the second MiB.
	printf '\0\0\0\0\x83\0\0\0\0\x08\0\0\0\x08\0\0' |
		dd of=/dev/trs0 bs=1 seek=446 status=none
	printf '\x55\xaa' | dd of=/dev/trs0 bs=1 seek=510 conv=fsync status=none
	blockdev --rereadpt /dev/trs1
	exec {DISK_FD}</dev/trs1 {PARTITION_FD}</dev/trs1p1
	trs-io /dev/trs1 buffered check 1M 4K 0
	trs-io /dev/trs1p1 buffered check 0 4K 0
	trs-io /dev/trs0 write 1M 4K A
	cmp -n 4096 /dev/trs1p1 /dev/trs0 0 1M
	trs-io /dev/trs1 buffered check 1M 4K A
	exec {DISK_FD}<&- {PARTITION_FD}<&-
}

# read_used_memory GUEST: sets VALUE, in KiB.
read_used_memory() {
	VALUE=$(run_on_guest "$1" 'echo 3 >/proc/sys/vm/drop_caches; cat /proc/meminfo' |
		awk '/^(MemTotal):/ { n += $2 } /^(MemFree|Cached|Buffers):/ { n -= $2 } END { print n }')
}

map_numbered_host() {
	printf -v OPTIONS 'sessname=a-session-with-a-long-name-%d host_id=%08d%s' "$1" "$1" \
		"${HOST_A:8}"
	echo "$OPTIONS device_path=vol path=$PATH0 access_mode=shared nr_queues=1" \
		heartbeat_timeout_ms=5000 >"$MAP"
}

test_64_writers_cost_linear_time_and_memory() {
	local quarter host durations=() server_kib=() client_kib=()

	export_test_disk vol shared=1
	for quarter in 0 1 2 3 4; do
		start_clock
		for ((host = 16 * quarter - 15; quarter && host <= 16 * quarter; host++)); do
			map_numbered_host "$host"
		done
		read_clock
		durations+=("$ELAPSED")
		read_used_memory server
		server_kib+=("$VALUE")
		read_used_memory client
		client_kib+=("$VALUE")
	done
	echo "each 16 maps, in ms: ${durations[*]:1}"
	echo "KiB in use with 0, 16, 32, 48 and 64 writers: server ${server_kib[*]}," \
		"client ${client_kib[*]}"
	# Quadratic growth would make the second half cost three times the first.
	assert_true "${durations[3]} + ${durations[4]} < 2 * (${durations[1]} + ${durations[2]})" time
	assert_true "${server_kib[4]} - ${server_kib[2]} < 3 * (${server_kib[2]} - ${server_kib[0]}) / 2" \
		"the server's memory"
	assert_true "${client_kib[4]} - ${client_kib[2]} < 3 * (${client_kib[2]} - ${client_kib[0]}) / 2" \
		"the client's memory"

	assert_errno EUSERS map_numbered_host 65
	trs-io /dev/trs0 write 0 4K A flush
	run_on_server "remove_export vol; add_export vol shared=1"
	trs-io /dev/trs63 check 0 4K A write 0 4K B
	assert_output 0 64 on_server "trsctl status --json |
		jq '[.exports[0].clients[] | select(.access_mode == \"shared\")] | length'"
	assert_duration 5 "a revoke of all" run_on_server write_attribute "$EXPORTS/vol/revoke" all
	assert_disk_failed trs31 writer_revoked
}

run_tests
