# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2153
# The soak's faults. Each affects the connected path $P over link $LINK, or the server, for about
# $DURATION_MS. The driver must reconnect the paths by itself.

# Each fault's relative frequency.
FAULT_WEIGHTS=(
	cut:60 cut_all:15 silence_requests:60 silence_replies:30 delay:50 loss:40
	late_packets:140 disconnect:135 disconnect_all:50 server_disconnect:80 remove_path:90
	stall:30 late_write:100
)
[[ $PATH0 == tcp:* ]] || FAULT_WEIGHTS+=(client_device:14 server_device:14)
# The short soak of the strict stages ends before these.
FAULT_WEIGHTS+=(
	reexport:8 reload:5 reboot:1 crash:3 revoke:20 frozen_state_dir:10 corrupt_metadata:8
	server_read:20 large_packet_loss:15 idle_crash:2
)
[[ $PATH1 != tcp:* ]] || FAULT_WEIGHTS+=(tcp_reset:60 tcp_corruption:80 priority:60)

EXPORT_OPTIONS=device=/dev/dm-0
[[ $PATH1 != tcp:* ]] || EXPORT_OPTIONS+=" tcp=1"

# Runs on each host. Adding or removing a qdisc under load is a local send error, which fails
# Soft-RoCE permanently, so every link has netem throughout. One tc process applies all changes,
# since starting one is slow.
start_netem() {
	local link

	mkfifo "$SCRATCH/tc"
	for link in 0 1; do
		[[ $TRANSPORT != rdma ]] || rdma link delete "r$link"
		set_netem "$link"
		[[ $TRANSPORT != rdma ]] || add_rdma_device "$link"
	done
	tc -batch - <>"$SCRATCH/tc" &>/dev/null &
	add_cleanup "kill $!; rm $SCRATCH/tc; unload_modules"
}

# The server's disk: a loop device, whose cache a crash loses, under a target that can stall it.
set_up_server() {
	run_on_server "$(declare -f start_netem)
		modprobe -a loop trs_test_stall
		losetup --sizelimit 8M /dev/loop0 $LAB_DATA_DISK
		dmsetup create --noudevsync soak --table '0 16384 stall /dev/loop0'
		add_cleanup 'losetup --detach /dev/loop0; rmmod trs_test_stall'
		add_cleanup dmsetup remove --noudevsync soak
		start_netem
		add_export vol $EXPORT_OPTIONS"
}

export_disk() { run_on_server add_export vol "$EXPORT_OPTIONS"; }

# change_netem 'HOST...' 'LINK...' [OPTION...]: applies to the packets that those hosts send. With
# no OPTION it restores the links.
change_netem() {
	local link lines options=${*:3}

	for link in $2; do
		lines+="qdisc change dev eth$link root netem limit 1000000 ${options:-delay 0}"$'\n'
	done
	[[ $1 != *client* ]] || printf %s "$lines" >"$SCRATCH/tc"
	[[ $1 != *server* ]] || on_server "printf %s '$lines' >$SCRATCH/tc"
}

impair_links() { change_netem "$@"; sleep_ms "$DURATION_MS"; change_netem "$1" "$2"; }

# A failed attempt is retried by the driver.
reconnect_path() { try_write "$1/reconnect" 1 2>/dev/null || true; }

stall_writes() { on_server "echo $1 >/sys/module/trs_test_stall/parameters/stall_ms"; }

fault_cut() { DURATION_MS=$((2 * DURATION_MS)) impair_links 'client server' "$LINK" loss 100%; }
fault_cut_all() { impair_links 'client server' '0 1' loss 100%; }
fault_silence_requests() { impair_links client "$LINK" loss 100%; }
fault_silence_replies() { impair_links server "$LINK" loss 100%; }
fault_delay() {
	impair_links client "$LINK" delay "$((DURATION_MS / 2))ms" "$((DURATION_MS / 8))ms"
}
fault_loss() { impair_links 'client server' "$LINK" loss "$((DURATION_MS / 12))%"; }
fault_disconnect() {
	write_attribute "$P/disconnect" 1
	sleep_ms "$((DURATION_MS / 4))"
	reconnect_path "$P"
}
fault_stall() { stall_writes "$DURATION_MS"; sleep_ms "$DURATION_MS"; }

fault_disconnect_all() {
	write_attribute "$P0/disconnect" 1
	write_attribute "$P1/disconnect" 1
	sleep_ms "$((DURATION_MS / 4))"
	reconnect_path "$P0"
	reconnect_path "$P1"
}

# The path may have failed by itself in the meantime.
fault_server_disconnect() {
	on_server "echo 1 >$SERVER/s/paths/${P##*/}/disconnect" 2>/dev/null || true
}

fault_remove_path() {
	write_attribute "$P/remove_path" 1
	sleep_ms "$((DURATION_MS / 4))"
	wait_until 30 try_write "$SESSION/add_path" "${P##*/}"
}

# Requests are still in the network when their retries have completed.
fault_late_packets() {
	change_netem client "$LINK" delay "$((DURATION_MS + 200))ms"
	sleep_ms 80
	write_attribute "$P/disconnect" 1
	change_netem client "$LINK"
	# A reconnect would close the old link before they arrive.
	sleep_ms "$((DURATION_MS + 200))"
	reconnect_path "$P"
}

# Writes are still in the backing device when their path fails.
fault_late_write() {
	stall_writes "$((DURATION_MS + 200))"
	sleep_ms 80
	fault_disconnect
}

print_device_reset_script() {
	[[ $PATH1 != tcp:* ]] || local LINK=0
	echo "rdma link delete r$LINK; rdma link add r$LINK type $LAB_RDMA netdev eth$LINK"
}
fault_client_device() { eval "$(print_device_reset_script)"; }
fault_server_device() { on_server "$(print_device_reset_script)"; }

fault_reexport() { run_on_server remove_export vol; export_disk; }
fault_reload() { on_server rmmod trs_server; export_disk; }
fault_reboot() { check_server_log; lab_server_reboot; set_up_server; }

crash_server() { check_server_log; lab_server_crash; set_up_server; }

# The remap fails until the checker has closed the disk.
remap_disk() { wait_until 10 try_write "$DISK/remap_device" 1 2>/dev/null; }

# has_resumed WRITE-COUNT
has_resumed() {
	local LOAD=$CHECKER LOAD_DISK=trs0

	! attribute_matches "$DISK/state" 'failed*' || remap_disk
	has_completed_writes "$1"
}

fault_crash() {
	kill -USR1 "$CHECKER"
	crash_server
	has_resumed 0
	wait_until 60 has_resumed "$((VALUE + 20))"
	kill -USR2 "$CHECKER"
}

# Not announced, so the checker allows no error and no lost write.
fault_idle_crash() {
	kill -STOP "$CHECKER"
	wait_until 60 is_stopped "$CHECKER"
	sleep_seconds 6
	crash_server
	kill -CONT "$CHECKER"
}

# Revokes with writes in the backing device. After the revoke returns, the data must not change.
fault_revoke() {
	kill -USR1 "$CHECKER"
	stall_writes "$((DURATION_MS + 200))"
	sleep_ms 80
	run_on_server "write_attribute $EXPORTS/vol/revoke all
		checksum=\$(trs-io /dev/dm-0 sum 0 8M); sleep_seconds 0.5
		[[ \$(trs-io /dev/dm-0 sum 0 8M) == \$checksum ]] ||
			fail 'wrong data: a write followed the revoke'"
	wait_for_disk_error 60 trs0 writer_revoked
	wait_for_connected "$P"
	remap_disk
	wait_for_checker_progress 60
	kill -USR2 "$CHECKER"
}

fault_frozen_state_dir() {
	run_on_server fsfreeze --freeze /var/lib/trs
	fault_disconnect
	wait_for_checker_progress 60
	run_on_server fsfreeze --unfreeze /var/lib/trs
}

fault_corrupt_metadata() {
	run_on_server "remove_export vol; find_metadata_file vol
		dd if=/dev/zero of=\$METADATA_FILE bs=4096 seek=$LINK count=1 conv=notrunc \
			status=none"
	export_disk
}

# Fills the server's page cache, which the final comparison reads through.
fault_server_read() { on_server trs-io /dev/dm-0 buffered sum 0 8M >/dev/null; }

fault_large_packet_loss() {
	run_on_both drop_input large iif "eth$LINK" meta length gt 1500
	sleep_ms "$((2 * DURATION_MS))"
	run_on_both accept_input large
}

# run_with_tcp_rule FUNCTION ARG...: FUNCTION adds the packet rule "fault" on one host.
run_with_tcp_rule() {
	local run_on_host=()

	((DURATION_MS % 2)) || run_on_host=(run_on_server)
	"${run_on_host[@]}" "$@"
	sleep_ms "$DURATION_MS"
	"${run_on_host[@]}" remove_packet_rule fault
}

# The host that sends the reset keeps its socket.
fault_tcp_reset() {
	[[ $PATH0 == tcp:* ]] || local LINK=1
	run_with_tcp_rule add_packet_rule fault input iif "eth$LINK" meta l4proto tcp \
		reject with tcp reset
}

# In a header or in a payload, of packets that are too long to be a connect request or reply.
fault_tcp_corruption() {
	[[ $PATH0 == tcp:* ]] || local LINK=1
	run_with_tcp_rule corrupt_output fault "$((2 * (DURATION_MS % 32)))" oif "eth$LINK" \
		meta length gt 128 numgen random mod 4 == 0
}

# Each path stands by, is preferred, or shares the load.
fault_priority() { set_priorities "$((DURATION_MS % 3))" 1; sleep_ms "$DURATION_MS"; }
