# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# tlshd, and sessions with TLS. The key is "k".

TLS_SECRET=0123456789abcdef-shared-secret

# start_tlshd client|server|both: it is killed when the case ends.
start_tlshd() {
	# shellcheck disable=SC2016
	run_on_host "$1" 'add_cleanup kill -KILL "$(lab_start_tlshd)"'
}

# signal_tlshd client|server SIGNAL: only the daemon, not the processes that it has forked.
signal_tlshd() { run_on_host "$1" "kill -$2 \$(</run/tlshd.pid)"; }

stop_tlshd() {
	signal_tlshd "$1" TERM
	# shellcheck disable=SC2016
	run_on_host "$1" 'wait_until 5 has_exited "$(</run/tlshd.pid)"'
}

# run_on_host client|server|both 'SCRIPT'
run_on_host() {
	case $1 in
	client) eval "$2" ;;
	server) run_on_server "$2" ;;
	both) run_on_both "$2" ;;
	esac
}

# export_with_key [OPTION...]: exports vol over TCP to the holders of k, which the client has too.
export_with_key() {
	run_on_both add_key k $TLS_SECRET
	export_test_disk vol allow=key:k tcp=1 "$@"
}

# map_with_tls [OPTION...]: with no path option, maps over both links and waits for both.
map_with_tls() {
	if [[ $* == *path=* ]]; then
		map_export vol tls=1 key=k "$@"
		return
	fi
	map_export vol tls=1 key=k "path=$TCP_PATH0" "path=$TCP_PATH1" "$@"
	wait_for_connected "$TCP_P0" "$TCP_P1"
}

# assert_tls_map_fails ERRNO CAUSE [OPTION...]
assert_tls_map_fails() {
	assert_write_fails "$1" "$2" "$MAP" sessname=s device_path=vol tls=1 "path=$TCP_PATH0" "${@:3}"
	file_is_absent "$SESSION"
}

# assert_tls_client_prints PATTERN COMMAND...: see tools/trs-tls-client.c.
assert_tls_client_prints() {
	trs-tls-client "${SERVER_IP4[0]}" "${@:2}" &>"$SCRATCH/tls-client" || true
	assert_attribute "$SCRATCH/tls-client" "*$1*"
}
