# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Runs the command of lab/run, executes the requests of labctl, and detects a guest's termination.

# The guests that have announced a shutdown.
declare -A is_shutting_down=()

run_in_client() { LAB_SOCKET=./command timeout --foreground "$1" boot/programs/on_server "${@:2}"; }

# abort_run STATUS MESSAGE GUEST...
abort_run() {
	local guest

	for guest in "${@:3}"; do
		log_message "last lines of $out/$guest.console:"
		tail -n 60 "$out/$guest.console" >&2
	done
	log_message "$2"
	exit "$1"
}

abort_for_guest() { abort_run 125 "the $1 terminated unexpectedly" "$1"; }

# reap_guest GUEST CAUSE
reap_guest() {
	wait "${guest_pids[$1]}" 2>/dev/null || true
	unset "guest_pids[$1]" "is_shutting_down[$1]"
	echo "lab: $1 $2" >>"$out/$1.console"
}

handle_guest_exit() {
	[[ ${is_shutting_down[$1]-} && $(tail "$out/$1.console") == *'reboot: Restarting'* ]] ||
		abort_for_guest "$1"
	reap_guest "$1" 'shut down'
}

# A guest that exits after its last call has returned may not have been reaped yet.
finish_shutdown() {
	[[ ${guest_pids[$1]-} ]] || return 0
	wait "${guest_pids[$1]}" 2>/dev/null || true
	handle_guest_exit "$1"
}

kill_guest() {
	[[ ${guest_pids[$1]-} ]] || return 0
	kill -KILL "${guest_pids[$1]}" 2>/dev/null || abort_for_guest "$1"
	reap_guest "$1" crashed
}

configure_switch() {
	echo "$1${2:+ ${HOST_NUMBERS[$2]} ${HOST_NUMBERS[$3]}}" >&"${switch[1]}"
	read -r <&"${switch[0]}"
}

# The client has validated the request. The reply repeats the tag, since a caller can be killed
# before it reads its reply.
handle_request() {
	local tag operation arguments guest

	read -r tag operation arguments <request
	# shellcheck disable=SC2086
	set -- $arguments
	case $operation in
	partition | reconnect) configure_switch "$operation" "$@" ;;
	announce-shutdown) for guest; do is_shutting_down[$guest]=yes; done ;;
	finish-shutdown) for guest; do finish_shutdown "$guest"; done ;;
	kill) for guest; do kill_guest "$guest"; done ;;
	start) for guest; do [[ ${guest_pids[$guest]-} ]] || start_guest "$guest"; done ;;
	esac
	echo "$tag" >&"$to_client"
}

start_request_listener() {
	(read -r line <&"$from_client" && echo "$line" >request) &
	listener=$!
}

# build_broadcast_script COMMAND: prints a script for the client that runs it in each running guest.
build_broadcast_script() {
	local guest

	for guest in "${!guest_pids[@]}"; do
		[[ $guest == client ]] || echo "on_guest $guest '$1'"
	done
	echo "$1"
}

power_off_guests() {
	local guest

	run_in_client 60 "$(build_broadcast_script 'systemctl --no-block poweroff')" || true
	for guest in "${!guest_pids[@]}"; do
		timeout 300 tail -s 0.2 --pid="${guest_pids[$guest]}" -f /dev/null || true
		grep -aq 'reboot: Power down' "$out/$guest.console" ||
			abort_run 125 "the $guest did not power off" "$guest"
	done
}

# A guest that spins with interrupts disabled prints a backtrace only when it panics.
panic_guests() {
	local guest

	for guest in "${!guest_pids[@]}"; do echo nmi 1<>"$guest.monitor.in"; done
	sleep 3
}

handle_command_exit() {
	local guest

	if (($1 == 124 && timeout && SECONDS >= timeout)); then
		run_in_client 5 "$(build_broadcast_script 'echo w >/proc/sysrq-trigger')" || panic_guests
		abort_run 124 "timed out after $timeout s" "${remote_guests[@]}" client
	fi
	# If the client terminates, the command exits too, and either may be reaped first.
	(($1 != 255)) || sleep 0.5
	for guest in "${!guest_pids[@]}"; do
		kill -0 "${guest_pids[$guest]}" 2>/dev/null || handle_guest_exit "$guest"
	done
	[[ ! $systemd ]] || power_off_guests
	if grep -aHE -m3 '\] (WARNING|BUG|UBSAN|INFO: task)' "$out"/*.console >&2; then
		log_message "a guest's kernel logged a warning or an error"
	fi
	exit "$1"
}

start_switch() {
	coproc switch { exec setpriv --pdeathsig KILL ./lab-switch "$links"; }
	read -r <&"${switch[0]}" || die "lab-switch did not start"
}

is_client_listening() {
	local n

	for ((n = 0; n < links; n++)); do [[ -S link.$n.${direct_links:-1} ]] || return; done
	[[ -S command ]]
}

start_guests() {
	local guest

	[[ $direct_links ]] || start_switch
	mkfifo host.in host.out
	exec {to_client}<>host.in {from_client}<>host.out
	start_guest client
	until is_client_listening; do
		kill -0 "${guest_pids[client]}" 2>/dev/null || abort_run 125 "QEMU did not start" client
		sleep 0.02
	done
	for guest in "${remote_guests[@]}"; do start_guest "$guest"; done
}

supervise_guests() {
	local job exited_pid status guest

	SECONDS=0
	start_guests
	start_request_listener
	run_in_client "$timeout" "${command[@]}" &
	job=$!
	while :; do
		status=0
		wait -n -p exited_pid "$job" "$listener" "${guest_pids[@]}" 2>/dev/null || status=$?
		[[ ${exited_pid-} != "$job" ]] || handle_command_exit "$status"
		[[ ${exited_pid-} != "$listener" ]] || { handle_request; start_request_listener; }
		for guest in "${!guest_pids[@]}"; do
			kill -0 "${guest_pids[$guest]}" 2>/dev/null || handle_guest_exit "$guest"
		done
	done
}
