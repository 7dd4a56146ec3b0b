#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The quick subset for a production host. The host is its own server, over a dummy interface, a
# Soft-RoCE device and a loop device that this file creates and removes.
# stages: 6.12 6.1

# shellcheck source=selftests/lib/checks.sh
. "${0%/*}/../../lib/checks.sh"
# shellcheck source=selftests/lib/tap.sh
. "${0%/*}/../../lib/tap.sh"
# shellcheck source=selftests/lib/real-host.sh
. "${0%/*}/../../lib/real-host.sh"

CASE_TIMEOUT=30

# load_module_temporarily MODULE [PARAMETER]
load_module_temporarily() {
	[[ ! -d /sys/module/$1 ]] || return 0
	modprobe "$@" || skip_all "cannot load $1"
	AT_EXIT+=("unload_if_unused $1")
}

# create_resource CLEANUP COMMAND...
create_resource() {
	"${@:2}" || skip_all "'${*:2}' failed"
	AT_EXIT+=("$1")
}

# Three addresses from the benchmarking range of RFC 2544, in a /24 that this host does not use.
choose_addresses() {
	local used net

	used=$(ip -4 route show table all)
	for _ in {1..20}; do
		net=198.$((18 + RANDOM % 2)).$((RANDOM % 256))
		[[ $used != *"$net."* ]] || continue
		ADDRESS=("$net".{1,2,3})
		return
	done
	skip_all "no free address in 198.18.0.0/15"
}

set_up() {
	local address

	((EUID == 0)) || skip_all "needs root"
	set_up_teardown || skip_all "cannot create a temporary directory"
	read -r UUID </proc/sys/kernel/random/uuid
	read -r HOST_ID </proc/sys/kernel/random/uuid
	NAME=trst${UUID::8}

	load_module_temporarily trs_transport
	load_module_temporarily trs_rdma
	load_module_temporarily trs_tcp
	load_module_temporarily trs_server
	load_module_temporarily trs_client
	load_module_temporarily dummy numdummies=0
	load_module_temporarily loop
	read -r PORT </sys/module/trs_server/parameters/port
	read -r TCP_PORT </sys/module/trs_server/parameters/tcp_port
	read -r STATE_DIR </sys/module/trs_server/parameters/state_dir
	[[ -d $STATE_DIR ]] || skip_all "$STATE_DIR is missing"

	choose_addresses
	create_resource "ip link delete $NAME" ip link add "$NAME" mtu 9000 up type dummy
	for address in "${ADDRESS[@]}"; do
		create_resource : ip address add "$address/32" dev "$NAME" scope link
	done
	if modprobe -qnb rdma_rxe; then
		load_module_temporarily rdma_rxe
		create_resource "rdma link delete $NAME" rdma link add "$NAME" type rxe netdev "$NAME"
	fi
	head -c 2M /dev/urandom >"$SCRATCH/data"
	create_resource : truncate -s 8M "$SCRATCH/disk"
	BACKING=$(losetup --find --show "$SCRATCH/disk") || skip_all "no loop device"
	AT_EXIT+=("losetup --detach $BACKING" remove_disk_and_export)

	SESSION=$CLIENT/$NAME
	OPTIONS="sessname=$NAME device_path=$NAME dest_port=$PORT host_id=$HOST_ID uuid=$UUID"
}

remove_disk_and_export() {
	for DISK in /sys/block/trs*; do
		! attribute_matches "$DISK/trs/session" "$NAME?(-2)" ||
			echo force >"$DISK/trs/unmap_device"
	done
	file_is_absent "$EXPORTS/$NAME" || echo "$NAME" >"$SERVER/ctl/remove_export"
	rm -f "$STATE_DIR/$UUID"*
}

clean_up_case() { remove_disk_and_export; }

require_soft_roce() { [[ -e /sys/class/infiniband/$NAME ]] || skip_case "needs rdma_rxe"; }

require_tcp_port() {
	[[ ! $(ss -Hltn "sport = :$TCP_PORT") ]] || grep -qsx 1 "$EXPORTS"/*/tcp ||
		skip_case "another service listens on TCP port $TCP_PORT"
}

# export_and_map ip|tcp: sets PATHS to two paths with that prefix.
export_and_map() {
	local tcp=0

	if [[ $1 == tcp ]]; then require_tcp_port; tcp=1; else require_soft_roce; fi
	PATHS=("$1:${ADDRESS[0]}@$1:${ADDRESS[0]}" "$1:${ADDRESS[1]}@$1:${ADDRESS[0]}")
	write_attribute "$SERVER/ctl/add_export" "name=$NAME device=$BACKING uuid=$UUID tcp=$tcp" \
		"allow=ip:${ADDRESS[0]} allow=ip:${ADDRESS[1]}"
	write_attribute "$CLIENT/ctl/map_device" "$OPTIONS tcp_port=$TCP_PORT path=${PATHS[0]}"
	write_attribute "$SESSION/add_path" "${PATHS[1]}"
	write_attribute "$SESSION/mpath_policy" round-robin
	find_disk
}

# write_data SIZE COUNT FIRST-BLOCK
write_data() {
	dd if="$SCRATCH/data" of="$DEVICE" bs="$1" count="$2" seek="$3" oflag=direct conv=fsync \
		status=none
}

# check_data SIZE COUNT FIRST-BLOCK: in the backing file, and as read back.
check_data() {
	cmp -n $(($1 * $2)) "$SCRATCH/data" "$SCRATCH/disk" 0 $(($1 * $3))
	dd if="$DEVICE" of="$SCRATCH/read" bs="$1" count="$2" skip="$3" iflag=direct status=none
	cmp -n $(($1 * $2)) "$SCRATCH/data" "$SCRATCH/read"
}

# verify_io_over_two_paths ip|tcp
verify_io_over_two_paths() {
	local layout path

	export_and_map "$1"
	truncate -s 0 "$SCRATCH/disk"
	truncate -s 8M "$SCRATCH/disk"
	for layout in '512 16 1' '4096 16 16' '1048576 2 1'; do
		read -ra layout <<<"$layout"
		write_data "${layout[@]}"
		check_data "${layout[@]}"
	done
	for path in "${PATHS[@]}"; do
		assert_attribute "$SESSION/paths/$path/stats/rdma" '[1-9]* * [1-9]* * 0 0'
	done
	blkdiscard --force --zeroout --offset 1M --length 1M "$DEVICE" 2>/dev/null
	cmp -n 1M /dev/zero "$SCRATCH/disk" 0 1M
	write_attribute "$DISK/trs/unmap_device" force
	file_is_absent "$SESSION"
}

test_small_and_large_io_over_two_paths() { verify_io_over_two_paths ip; }
test_small_and_large_io_over_tcp() { verify_io_over_two_paths tcp; }

test_tcp_takes_over_from_rdma() {
	local rdma_path=ip:${ADDRESS[0]}@ip:${ADDRESS[0]}

	require_soft_roce
	export_and_map tcp
	assert_errno EACCES try_write "$SESSION/add_path" "tcp:${ADDRESS[2]}@tcp:${ADDRESS[0]}"
	write_attribute "$SESSION/add_path" "$rdma_path"
	assert_attribute "$SESSION/paths/${PATHS[0]}/health" standby
	write_data 65536 8 88
	assert_attribute "$SESSION/paths/$rdma_path/stats/rdma" '* * [1-9]* * 0 0'
	write_attribute "$SESSION/paths/$rdma_path/disconnect" 1
	check_data 65536 8 88
}

test_io_waits_for_a_path() {
	export_and_map ip
	write_attribute "$SESSION/paths/${PATHS[0]}/disconnect" 1
	write_attribute "$SESSION/paths/${PATHS[1]}/disconnect" 1
	write_data 65536 8 64 &
	assert_stable 1 is_running "$!"
	write_attribute "$SESSION/paths/${PATHS[1]}/reconnect" 1
	wait_for_job 10 "$!"
	check_data 65536 8 64
}

test_denied_addresses_and_second_writers_are_rejected() {
	local other="sessname=$NAME-2 device_path=$NAME dest_port=$PORT host_id=$UUID"

	export_and_map ip
	assert_errno EACCES try_write "$SESSION/add_path" "ip:${ADDRESS[2]}@ip:${ADDRESS[0]}"
	assert_errno EBUSY try_write "$CLIENT/ctl/map_device" "$other path=${PATHS[0]}"
	write_data 4096 4 1280
	check_data 4096 4 1280
}

set_up
run_cases
