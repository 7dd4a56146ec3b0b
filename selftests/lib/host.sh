# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Disks, exports, keys and faults on one guest, in either role.

load_module() { [[ -d /sys/module/$1 ]] || modprobe "$1"; }

# make_disk NAME [MIB [BLOCK-SIZE [HAS-CACHE]]]: makes /dev/test-NAME.
make_disk() {
	load_module trs_test_disk
	write_attribute /sys/module/trs_test_disk/parameters/add "test-$1 ${2-64} ${3-512} ${4-1}"
}

# hold_config_lock: holds the config lock of trs_server until trs_test_config_lock is unloaded.
hold_config_lock() {
	local parameters

	# In one pass, since a guest takes seconds to list its symbols.
	mapfile -t parameters < <(grep -F ' trs_config_' /proc/kallsyms |
		sed -nE 's/^(\w+) . trs_config_(lock|unlock)\s.*/\2_address=0x\1/p')
	modprobe trs_test_config_lock "${parameters[@]}"
	add_cleanup rmmod trs_test_config_lock
}

TRACING=/sys/kernel/tracing/instances/trs

# start_tracing: records the events of the loaded modules in $TRACING/trace.
start_tracing() {
	mkdir $TRACING
	add_cleanup rmdir $TRACING
	write_attribute $TRACING/events/trs/enable 1
}

# control_disk NAME CONTROL VALUE: see tools/disk/trs_test_disk.c.
control_disk() { write_attribute "/sys/block/test-$1/test/$2" "$3"; }
wait_for_held_bio() { wait_until 5 attribute_matches "/sys/block/test-$1/test/held" '[1-9]*'; }

# assert_disk_log NAME PATTERN...: each PATTERN matches a line that the disk has logged since the
# previous call.
assert_disk_log() {
	local pattern

	read_attribute "/sys/block/test-$1/test/log"
	for pattern in "${@:2}"; do
		[[ $'\n'$VALUE$'\n' == *$'\n'$pattern$'\n'* ]] ||
			fail "the log of test-$1 lacks '$pattern': $VALUE"
	done
}

# compute_uuid NAME: sets UUID to a hash of NAME. It differs on server2 and server3.
compute_uuid() {
	local n hash=0 letter server_number=0

	for ((n = 0; n < ${#1}; n++)); do
		printf -v letter %d "'${1:n:1}"
		hash=$(((hash * 131 + letter) % (1 << 48)))
	done
	[[ ${LAB_GUEST-} != server? ]] || server_number=${LAB_GUEST#server}
	printf -v UUID 7e57d15c-%04x-4000-8000-%012x "$server_number" "$hash"
}

# add_export NAME [OPTION...]: the defaults are allow=any and a test disk, created if it is missing.
# Without RDMA devices, tcp=1 is a default too.
add_export() {
	local options=${*:2}

	load_module trs_server
	compute_uuid "$1"
	[[ $options == *uuid=* ]] || options+=" uuid=$UUID"
	[[ $options == *allow=* ]] || options+=" allow=any"
	[[ $options == *tcp=* || $TRANSPORT != tcp ]] || options+=" tcp=1"
	if [[ $options != *device=* ]]; then
		[[ -e /sys/block/test-$1 ]] || make_disk "$1"
		options+=" device=/dev/test-$1"
	fi
	write_attribute "$SERVER/ctl/add_export" "name=$1 $options"
}

add_exports() {
	local name

	for name; do add_export "$name"; done
}

remove_export() { write_attribute "$SERVER/ctl/remove_export" "$1"; }

# find_metadata_file NAME: sets METADATA_FILE to the export's file in state_dir.
find_metadata_file() { compute_uuid "$1"; METADATA_FILE=/var/lib/trs/$UUID; }

# simulate_crash NAME [OPTION...]: exports it again, with the metadata that a crash would leave.
simulate_crash() {
	find_metadata_file "$1"
	cp "$METADATA_FILE" "$SCRATCH/metadata"
	remove_export "$1"
	cp "$SCRATCH/metadata" "$METADATA_FILE"
	add_export "$@"
}

# add_key NAME SECRET
add_key() {
	keyctl add logon "trs:$1" "$2" @u >/dev/null
	add_cleanup keyctl purge logon "trs:$1" '>/dev/null'
}

# add_packet_rule NAME input|output RULE...: applies on this host, until remove_packet_rule NAME.
add_packet_rule() {
	nft "add table inet $1
		add chain inet $1 $2 { type filter hook $2 priority 0; }
		add rule inet $1 $2 ${*:3}"
	: >"$SCRATCH/nft.$1"
	add_cleanup remove_packet_rule "$1"
}

remove_packet_rule() {
	[[ ! -e $SCRATCH/nft.$1 || -s $SCRATCH/nft.$1 ]] || nft delete table inet "$1"
	echo deleted >"$SCRATCH/nft.$1"
}

# drop_input NAME MATCH...: this host silently drops such packets, until accept_input NAME.
drop_input() { add_packet_rule "$1" input "${@:2}" counter drop; }
accept_input() { remove_packet_rule "$1"; }

# corrupt_output NAME OFFSET MATCH...: overwrites two bytes at OFFSET in the data of such TCP
# packets, whose checksum is computed afterwards. A TCP header with timestamps has 32 bytes, and
# nftables reaches only 256.
corrupt_output() {
	add_packet_rule "$1" output meta l4proto tcp "${@:3}" "@th,$((8 * (32 + $2))),16" set 0x5a00
}

# has_dropped_packets NAME
has_dropped_packets() { [[ $(nft list table inet "$1") == *'counter packets '[1-9]* ]]; }

# set_netem LINK NETEM-OPTION...: applies to the packets that this host sends. A full queue is a
# local send error, and so is a packet sent while the qdisc is replaced. That fails a Soft-RoCE
# queue pair, even the one for connection management. A case must therefore make its first call
# before it maps, and the cleanup deletes the qdisc only after unloading the modules.
set_netem() {
	tc qdisc replace dev "eth$1" root netem "${@:2}" limit 1000000
	echo "qdisc delete dev eth$1 root" >>"$SCRATCH/qdiscs"
}

reset_netem() { set_netem "$1" delay 0ms rate 0bit; }

remove_rdma_device() {
	rdma link delete "r$1"
	add_cleanup add_rdma_device "$1"
}

add_rdma_device() {
	[[ -e /sys/class/infiniband/r$1 ]] || rdma link add "r$1" type "$LAB_RDMA" netdev "eth$1"
}

# Soft-RoCE's queue pair for connection management fails permanently if it sends from an address
# while that is being removed. No user of the device can connect after that.
recover_soft_roce() {
	[[ $TRANSPORT == rdma ]] || return 0
	[[ $(rdma resource show qp link "r$1") == *'GSI state ERR'* ]] || return 0
	echo "Soft-RoCE's queue pair for connection management has failed"
	remove_rdma_device "$1"
	add_rdma_device "$1"
}

# Soft-RoCE and virtio_net allocate packets atomically, and a failure fails a queue pair or warns.
# This is the reserve that docs/architecture.md asks for; a small guest has an eighth of it.
raise_atomic_reserve() {
	local file=/proc/sys/vm/min_free_kbytes

	read_attribute $file
	add_cleanup write_attribute $file "$VALUE"
	write_attribute $file 16384
}

unload_modules() {
	local file module loaded=()

	for file in /sys/block/test-*/test/release; do
		[[ ! -e $file ]] || echo 1 >"$file"
	done
	for file in /sys/block/trs*/trs/unmap_device; do
		[[ ! -e $file ]] || echo force >"$file"
	done
	for module in trs_client trs_server trs_rdma trs_tcp trs_transport trs_test_disk; do
		[[ ! -d /sys/module/$module ]] || loaded+=("$module")
	done
	((${#loaded[@]} == 0)) || rmmod "${loaded[@]}"
}

# An object is reported once it has stayed unchanged between two scans.
check_for_leaks() {
	local file=/sys/kernel/debug/kmemleak

	echo scan >$file
	echo scan >$file
	read_attribute $file
	echo clear >$file
	[[ ! $VALUE ]] || fail "the $LAB_GUEST leaked:"$'\n'"$VALUE"
}

show_waiting_tasks() {
	local task

	for task in $(ps -eLo stat,lwp,comm | awk '/^[DZ]/ && !/lab-agent/ { print $2 }'); do
		cat "/proc/$task"/{comm,stack}
	done
}

LOG_CHECK_MARKER='selftest: checking the kernel log'

# clean_host HAS-FAILED: restores the state after boot. Prints the kernel log after a failure.
clean_host() {
	local link status=0 metadata_files=(/var/lib/trs/!(lost+found))

	((!$1)) || show_waiting_tasks
	run_cleanups
	unload_modules || status=1
	if [[ -s $SCRATCH/qdiscs ]]; then
		tc -force -batch "$SCRATCH/qdiscs" 2>/dev/null || true
		: >"$SCRATCH/qdiscs"
		# Dropping the queued packets may have failed the queue pair for connection
		# management.
		for link in 0 1; do
			[[ $TRANSPORT == rdma ]] || break
			rdma link delete "r$link"
			add_rdma_device "$link"
		done
	fi
	[[ ! ${LAB_PROFILE-} ]] || reset_strict_devices || status=1
	[[ ! -e ${metadata_files[0]} ]] || rm -rf /var/lib/trs/!(lost+found)
	[[ $LAB_GUEST != client? ]] || rm -rf /etc/trs/{*,.[!.]*}
	echo "<6>$LOG_CHECK_MARKER" >/dev/kmsg
	dmesg --read-clear >"$SCRATCH/dmesg"
	read_attribute "$SCRATCH/dmesg"
	if [[ $VALUE =~ $KERNEL_ERROR_REGEX ]]; then
		echo "the $LAB_GUEST's kernel log has a warning:"$'\n'"$VALUE"
		return 1
	fi
	((!status && !$1)) || { echo "the $LAB_GUEST's log ends:"; tail -n 30 "$SCRATCH/dmesg"; }
	return "$status"
}
