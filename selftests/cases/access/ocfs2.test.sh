#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# OCFS2 on a shared export. Links 0 and 1 carry the disk, and link 2 the cluster's locks.
# stages: 6.12 tcp
# needs: --clients 2 --links 3 --full-image

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

CASE_TIMEOUT=400
MOUNT_POINT=$SCRATCH/ocfs2
LOG=$MOUNT_POINT/log
read -ra CLIENT2_IP4 <<<"${LAB_CLIENT2_IP4-}"

# The node is dead after 20 s without a heartbeat on the disk.
JOIN_CLUSTER="modprobe -a ocfs2 ocfs2_dlmfs ocfs2_stack_o2cb
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	mkdir -p /etc/ocfs2 $MOUNT_POINT
	ln -sf /proc/mounts /etc/mtab
	rm -f /etc/ocfs2/cluster.conf
	o2cb add-cluster lab
	o2cb add-node --ip ${CLIENT_IP4[2]-} --number 1 lab client
	o2cb add-node --ip ${CLIENT2_IP4[2]-} --number 2 lab client2
	o2cb register-cluster lab
	add_cleanup o2cb unregister-cluster lab
	echo 11 >/sys/kernel/config/cluster/lab/heartbeat/dead_threshold"
# After a failure, the server's cleanup removes the export while a client still unmounts it.
MOUNT="mount -t ocfs2 /dev/trs0 $MOUNT_POINT; add_cleanup umount $MOUNT_POINT
	add_cleanup write_attribute $SESSION/no_path_timeout 0"

# The hosts write alternate 16-byte records of one file, and print each once it is durable. OCFS2's
# O_APPEND is not atomic between hosts.
WRITE_RECORDS="count=0 column=0
	[[ \$LAB_GUEST == client ]] || column=1
	until [[ -e $SCRATCH/stop ]]; do
		printf -v record '%-7s %07d' \$LAB_GUEST \$((++count))
		dd of=$LOG bs=16 seek=\$((2 * count + column)) conv=notrunc,fsync status=none \
			<<<\"\$record\"
		echo \"\$record\"
	done"

has_records() {
	local records

	mapfile -t records <"$SCRATCH/$1.records"
	VALUE=${#records[@]}
	((VALUE >= $2))
}

# wait_for_records SECONDS GUEST...: until each has written five more.
wait_for_records() {
	local guest

	for guest in "${@:2}"; do
		has_records "$guest" 0
		wait_until "$1" has_records "$guest" "$((VALUE + 5))"
	done
}

# The log has every durable record once and in order, and at most one more.
assert_records_survived() {
	has_records "$1" 1
	tr -d '\0' <"$LOG" | grep "^$1 " >"$SCRATCH/found"
	head -n "$VALUE" "$SCRATCH/found" | cmp - "$SCRATCH/$1.records"
	assert_true "$(wc -l <"$SCRATCH/found") <= $VALUE + 1" "the records of $1"
	echo "$1 wrote $VALUE records"
}

test_a_cluster_survives_a_cut_link_and_a_killed_host() {
	local writer guest checksum

	require_guests client2
	[[ ${CLIENT_IP4[2]-} && $(type -p mkfs.ocfs2) ]] ||
		skip_case "needs --links 3 and --full-image"
	run_on_server "make_disk vol 128; add_export vol shared=1"
	run_on_guest client2 "map_export vol access_mode=shared; $JOIN_CLUSTER" &
	map_export vol access_mode=shared
	use_round_robin
	eval "$JOIN_CLUSTER"
	wait "$!"
	mkfs.ocfs2 --quiet --force --node-slots 2 --block-size 4K --cluster-size 4K \
		--journal-options size=4M /dev/trs0
	run_on_guest client "$MOUNT"
	run_on_guest client2 "$MOUNT"
	rm -f "$SCRATCH/stop"
	: >"$LOG"
	for guest in client client2; do : >"$SCRATCH/$guest.records"; done
	run_on_guest client2 "$WRITE_RECORDS" >>"$SCRATCH/client2.records" 2>/dev/null &
	run_on_guest client "$WRITE_RECORDS" >>"$SCRATCH/client.records" &
	writer=$!
	add_cleanup touch "$SCRATCH/stop"
	wait_for_records 30 client client2

	cut_link 0
	wait_for_disconnected "$P0"
	run_on_guest client2 "wait_for_disconnected \$P0"
	wait_for_records 30 client client2
	restore_link 0
	wait_for_connected "$P0"

	labctl kill client2
	assert_duration 90 "the recovery" wait_for_records 90 client
	: >"$SCRATCH/stop"
	wait_for_job 20 "$writer"
	for guest in client client2; do assert_records_survived $guest; done

	labctl start client2
	checksum=$(md5sum <"$LOG")
	run_on_guest client2 "map_export vol access_mode=shared; $JOIN_CLUSTER; $MOUNT
		[[ \$(md5sum <$LOG) == '$checksum' ]]
		echo returned >$MOUNT_POINT/marker; umount $MOUNT_POINT"
	assert_attribute "$MOUNT_POINT/marker" returned
	run_on_server "mapfile clients <$EXPORTS/vol/clients
		assert_true \"\${#clients[@]} == 2\" 'the number of writers'"
	umount "$MOUNT_POINT"
	fsck.ocfs2 -fn /dev/trs0 >"$SCRATCH/fsck" || fail "$(<"$SCRATCH/fsck")"
}

run_tests
