#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# TLS with the real tlshd: data, confidentiality, keys, required TLS, and a missing or stalled peer.
# stages: 6.12 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/tls.sh
. "$LIB/tls.sh"

[[ ${LAB_KERNEL-} != 6.1 ]] || skip_all "Linux 6.1 has no TLS handshake service"

OTHER_SECRET=0123456789abcdef-other-secret

set_up_tls() { start_tlshd both; export_with_key "$@"; }

# The sizes lie on both sides of a TLS record (16 KiB) and of the inline limit (128 KiB).
test_every_size() {
	local size end=0 commands=()

	set_up_tls
	map_with_tls "path=$TCP_PATH0"
	assert_attribute "$SESSION/tls" 1
	run_on_server assert_attribute "$SERVER/s/tls" 1
	for size in 512 1536 4096 15872 16384 16896 66048 131072 131584 524288 1049088; do
		commands+=(write "$end" "$size" A check "$end" "$size" A)
		end=$((end + size))
	done
	trs-io /dev/trs0 "${commands[@]}" scatter shift 3584 write 4M 200K B check 4M 200K B
	on_server trs-io /dev/test-vol check 0 "$end" A check 4M 200K B
	start_load trs0 16 512 256K
	stop_load
	assert_no_path_failure "$TCP_P0"
}

# capture_io [OPTION...]: maps, writes and reads 4 KiB and 256 KiB of one repeated line, and unmaps.
# Sets LINE_COUNT to the copies of that line in the packets of link 0, and NAME_COUNT to those of the
# session's name.
capture_io() {
	local capture=$SCRATCH/capture line=readable-payload-of-32-bytes--- tcpdump size

	rm -f "$capture" "$capture.log"
	tcpdump -i eth0 -B 16384 -U -Z root -w "$capture" tcp 2>"$capture.log" &
	tcpdump=$!
	wait_until 10 attribute_matches "$capture.log" '*listening on*'
	printf "$line\n%.0s" {1..8192} >"$SCRATCH/payload"
	map_export vol sessname=readable-session key=k "path=$TCP_PATH0" "$@"
	for size in 4K 256K; do
		dd if="$SCRATCH/payload" of=/dev/trs0 bs=$size count=1 oflag=direct status=none
		dd if=/dev/trs0 bs=$size count=1 iflag=direct status=none | cmp -n $size - "$SCRATCH/payload"
	done
	unmap_disk
	wait_until 10 has_captured_reset "$capture"
	kill "$tcpdump"
	wait "$tcpdump"
	assert_attribute "$capture.log" $'*\n0 packets dropped by kernel*'
	LINE_COUNT=$(grep -ac -e readable-payload "$capture" || true)
	NAME_COUNT=$(grep -ac -e readable-session "$capture" || true)
	echo "with '$*': $LINE_COUNT of 16640 lines, and the session's name $NAME_COUNT times"
}

# An unmap ends with a reset, and tcpdump writes packets up to a second late.
has_captured_reset() { [[ $(tcpdump -nr "$1" -Z root 'tcp[tcpflags] & tcp-rst != 0' 2>/dev/null) ]]; }

test_a_capture_shows_no_payload() {
	[[ -e /proc/net/packet ]] || skip_case "the kernel has no packet sockets"
	set_up_tls
	capture_io tls=0
	assert_true "$LINE_COUNT > 16000 && $NAME_COUNT > 0" "the control capture is readable"
	capture_io tls=1
	assert_true "$LINE_COUNT == 0 && $NAME_COUNT == 0" "nothing is readable with TLS"
}

test_failover_and_reconnect() {
	set_up_tls tls=1
	map_with_tls
	use_round_robin
	start_load
	wait_for_path_writes "$TCP_P0" "$TCP_P1"
	cut_link 0
	wait_for_disconnected "$TCP_P0"
	wait_for_path_writes "$TCP_P1"
	restore_link 0
	wait_for_connected "$TCP_P0"
	write_attribute "$TCP_P1/reconnect" 1
	wait_for_path_writes "$TCP_P0" "$TCP_P1"
	stop_load
	assert_stall_bounded
}

test_a_modified_record_is_retried_on_another_path() {
	set_up_tls
	map_with_tls
	write_attribute "$TCP_P0/priority" 20
	trs-io /dev/trs0 write 0 4K A
	corrupt_output writes 200 oif eth0 meta length 4096-4400
	trs-io /dev/trs0 write 0 4K B
	remove_packet_rule writes
	assert_backing_data vol 0 4K B
	assert_counter "$TCP_P1" retries '== 1'
	wait_for_connected "$TCP_P0"
}

test_a_wrong_key_is_rejected() {
	start_tlshd both
	add_key k $OTHER_SECRET
	add_key unknown $TLS_SECRET
	export_test_disk vol tcp=1
	assert_tls_map_fails EKEYREJECTED 'no export with a key' key=k
	run_on_server "add_key k $TLS_SECRET; write_attribute $EXPORTS/vol/allow key:k"
	assert_tls_map_fails EKEYREJECTED 'has key k with the same secret' key=k
	assert_tls_map_fails EKEYREJECTED 'has key unknown with' key=unknown
	run_on_server "kernel_log_matches '*refused*TLS handshake failed*'
		assert_attribute /sys/block/test-vol/test/log ''"
}

test_the_login_must_have_the_key_of_the_handshake() {
	start_tlshd server
	run_on_server "add_key k $TLS_SECRET; add_key other $OTHER_SECRET
		add_export vol tls=1 allow=key:k allow=key:other allow=any"
	assert_tls_client_prints 'accepted with TLSv1.3' login k k $TLS_SECRET
	assert_tls_client_prints 'has key "other", and the TLS handshake had key "k"' \
		login other k $TLS_SECRET
	assert_tls_client_prints 'has key "", and the TLS handshake had key "k"' login '' k $TLS_SECRET
}

# tlshd searches the PSKs of all its users, so it completes this handshake.
test_a_psk_of_nvme_is_rejected() {
	local psk=0123456789abcdef0123456789abcdef

	on_server modprobe nvme-keyring
	start_tlshd server
	run_on_server "add_key k $TLS_SECRET; add_export vol tls=1 allow=key:k allow=any
		add_cleanup keyctl clear %:.nvme
		keyctl add psk nvme-host $psk %:.nvme >/dev/null"
	assert_tls_client_prints 'closed the connection after the handshake' login-psk '' nvme-host $psk
}

# Sets PSK to the serial number of the server's only valid PSK, or to nothing.
find_server_psk() {
	# shellcheck disable=SC2016
	PSK=$(on_server awk '$2 !~ /i/ && $8 == "psk" && $9 == "trs1" { print "0x" $1 }' /proc/keys)
}

test_a_psk_is_private_and_ends_with_its_last_rule() {
	set_up_tls
	run_on_server add_export other allow=key:k
	map_with_tls "path=$TCP_PATH0"
	find_server_psk
	# This tlshd shares its session keyring with an unprivileged process, as after "sudo tlshd".
	stop_tlshd server
	run_on_server "keyctl session - bash -c '
		lab_start_tlshd --inherit-keyring >/dev/null
		until keyctl search @s keyring .trs &>/dev/null; do sleep 0.1; done
		keyctl pipe $PSK | wc -c
		setpriv --reuid=65534 --regid=65534 --clear-groups keyctl pipe $PSK | wc -c
		echo done' >$SCRATCH/read-psk 2>/dev/null &
		add_cleanup 'kill \$(</run/tlshd.pid)'"
	wait_until 10 try_write "$TCP_P0/reconnect" 1 2>/dev/null
	run_on_server wait_until 10 attribute_matches "$SCRATCH/read-psk" '*done'
	[[ $(on_server cat "$SCRATCH/read-psk") == $'32\n0\ndone' ]] ||
		fail "the bytes that root and nobody read: $(on_server cat "$SCRATCH/read-psk")"

	unmap_disk
	run_on_server "write_attribute $EXPORTS/vol/deny key:k; keyctl pipe $PSK >/dev/null
		add_key unused $OTHER_SECRET; write_attribute $EXPORTS/vol/allow key:unused
		remove_export other"
	! on_server keyctl pipe "$PSK" &>/dev/null || fail "the PSK is readable after its last rule"
	run_on_server "add_key k $OTHER_SECRET; write_attribute $EXPORTS/vol/allow key:k"
	assert_tls_map_fails EKEYREJECTED 'same secret' key=k
	add_key k $OTHER_SECRET
	map_with_tls "path=$TCP_PATH0"
	verify_io
}

# The server's own client has another secret under the name k, and so has the other host's server.
test_one_name_with_two_secrets() {
	set_up_tls
	add_key k $OTHER_SECRET
	add_export back allow=key:k tls=1
	add_key k $TLS_SECRET
	map_with_tls "path=$TCP_PATH0"
	run_on_server "add_key k $OTHER_SECRET; load_module trs_client
		write_attribute $MAP sessname=back device_path=back tls=1 key=k path=tcp:${CLIENT_IP4[0]}
		trs-io /dev/trs0 write 0 64K B check 0 64K B"
	write_attribute "$TCP_P0/reconnect" 1
	verify_io
	assert_tls_client_prints 'the handshake failed' login k k $OTHER_SECRET
}

test_an_export_requires_tls() {
	local path paths=("$TCP_PATH0")

	[[ $TRANSPORT == tcp ]] || paths+=("$PATH0")
	start_tlshd both
	run_on_both add_key k $TLS_SECRET
	export_test_disk vol allow=key:k tls=1
	run_on_server "assert_attribute $EXPORTS/vol/tls 1; assert_attribute $EXPORTS/vol/tcp 1
		assert_write_fails EINVAL 'has tls=1' $EXPORTS/vol/tcp 0
		assert_write_fails EINVAL 'value' $EXPORTS/vol/tls 2"
	for path in "${paths[@]}"; do
		assert_write_fails EACCES 'export vol requires TLS' "$MAP" sessname=s device_path=vol \
			key=k "path=$path"
	done
	# A session that another export admits cannot open it either.
	run_on_server add_export open allow=key:k tcp=1
	map_export open sessname=plain key=k "path=$TCP_PATH0"
	assert_write_fails EACCES 'export vol requires TLS' "$MAP" sessname=plain device_path=vol
	map_with_tls "path=$TCP_PATH1"
	verify_io trs1
}

test_requiring_tls_ends_access_without_it() {
	local reader

	set_up_tls
	run_on_server add_export open allow=key:k tcp=1
	map_with_tls "path=$TCP_PATH0"
	map_export vol sessname=plain key=k access_mode=ro "path=$PATH1"
	map_export open sessname=plain
	trs-io /dev/trs1 check 0 4K 0
	start_load
	run_on_server write_attribute "$EXPORTS/vol/tls" 1
	trs-io /dev/trs1 check 32M 4K 0 &
	reader=$!
	wait_until 5 attribute_matches /sys/block/trs1/trs/state closed
	assert_stable 1 is_running "$reader"
	verify_io trs2
	stop_load
	assert_no_path_failure "$TCP_P0"
	run_on_server write_attribute "$EXPORTS/vol/tls" 0
	wait_for_job 15 "$reader"
}

test_a_tls_session_has_no_other_path() {
	local rdma_path=ip:${CLIENT_IP4[1]}@ip:${SERVER_IP4[1]}

	set_up_tls
	assert_tls_map_fails EINVAL 'requires the option key'
	assert_tls_map_fails EINVAL 'not a tcp: path' key=k "path=$rdma_path"
	map_with_tls "path=$TCP_PATH0"
	assert_write_fails EINVAL 'not a tcp: path' "$SESSION/add_path" "$rdma_path"
	run_on_server add_export other allow=key:k tcp=1
	assert_write_fails EINVAL 'not a tcp: path' "$MAP" sessname=s device_path=other "path=$rdma_path"
	assert_write_fails EINVAL 'exists with tls=1' "$MAP" sessname=s device_path=other tls=0
	file_is_absent "$SESSION/paths/$rdma_path"
	map_export other sessname=plain key=k "path=$TCP_PATH1"
	assert_write_fails EINVAL 'exists with tls=0' "$MAP" sessname=plain device_path=vol tls=1
}

# The export would admit the session without TLS.
test_a_missing_tlshd_is_named() {
	export_with_key
	assert_tls_map_fails ESRCH 'tlshd is not running on the server' key=k
	start_tlshd server
	assert_tls_map_fails ESRCH 'tlshd is not running on the client' key=k
	start_tlshd client
	map_with_tls "path=$TCP_PATH0"
	verify_io
}

test_tlshd_restarts() {
	local host writer

	set_up_tls
	map_with_tls "path=$TCP_PATH0"
	for host in server client; do
		stop_tlshd $host
		verify_io trs0 A
		run_on_server "echo 1 >$SERVER/s/paths/$TCP_PATH0/disconnect"
		wait_until 10 attribute_matches "$TCP_P0/last_error" "*tlshd is not running on the $host*"
		trs-io /dev/trs0 write 0 4K B &
		writer=$!
		start_tlshd $host
		wait_for_job 15 "$writer"
	done
	assert_backing_data vol 0 4K B
	# The first handshake of a new tlshd finds the PSK.
	stop_tlshd server
	start_tlshd server
	write_attribute "$SESSION/add_path" "$TCP_PATH1"
	assert_counter "$TCP_P1" reconnect_failures '== 0'
}

# The kernel queues only 3 requests for tlshd in a guest of this size.
test_more_handshakes_than_the_kernel_queues() {
	local path map

	set_up_tls
	assert_tls_client_prints accepted login k k $TLS_SECRET
	PREFIX=tcp add_addresses 5
	signal_tlshd client STOP
	map_with_tls "${MANY_PATHS[@]/#/path=}" &
	map=$!
	wait_until 5 has_server_handshakes 5
	signal_tlshd client CONT
	wait "$map"
	for path in "${MANY_PATHS[@]}"; do
		wait_for_connected "$SESSION/paths/$path"
		assert_counter "$SESSION/paths/$path" reconnect_failures '== 0'
	done
}

# tlshd forks a process for each.
has_server_handshakes() { (($(on_server "pgrep -cP \$(</run/tlshd.pid) || :") == $1)); }

test_a_stopped_tlshd_times_out() {
	local host

	set_up_tls
	map_with_tls "path=$TCP_PATH0"
	for host in client server; do
		signal_tlshd $host STOP
		assert_duration 7 "the failed reconnect" assert_write_fails ETIMEDOUT \
			'TLS handshake timed out' "$TCP_P0/reconnect" 1
		signal_tlshd $host CONT
		wait_for_connected "$TCP_P0"
	done
	verify_io
}

start_stalled_client() {
	trs-tls-client "${SERVER_IP4[0]}" stall >"$SCRATCH/stall" &
	STALLED_CLIENT=$!
	wait_until 5 attribute_matches "$SCRATCH/stall" stalling
	rm "$SCRATCH/stall"
}

test_a_stalled_client_times_out_and_excludes_nobody() {
	set_up_tls
	for _ in 1 2 3 4; do start_stalled_client; done
	map_with_tls "path=$TCP_PATH0"
	is_running "$STALLED_CLIENT"
	verify_io
	wait_for_job 7 "$STALLED_CLIENT"
	wait_until 2 has_server_handshakes 0
}

# One handshake is in a process of tlshd, and one is still in the kernel's queue.
test_unloading_the_server_cancels_its_handshakes() {
	set_up_tls
	start_stalled_client
	wait_until 3 has_server_handshakes 1
	signal_tlshd server STOP
	start_stalled_client
	assert_duration 2 "the unload" run_on_server unload_modules
	wait_for_job 1 "$STALLED_CLIENT"
	signal_tlshd server CONT
	wait_until 3 has_server_handshakes 0
	! on_server grep -E '^\S+ I[^ i]* .* (\.trs|trs1 .*):' /proc/keys || fail "keys remain"
}

test_unloading_the_client_cancels_its_handshakes() {
	set_up_tls
	map_with_tls "path=$TCP_PATH0"
	signal_tlshd client STOP
	run_on_server "echo 1 >$SERVER/s/paths/$TCP_PATH0/disconnect"
	wait_until 5 has_server_handshakes 1
	assert_duration 2 "the unload" unload_modules
	signal_tlshd client CONT
}

run_tests
