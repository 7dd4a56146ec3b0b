# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# The library of the lab's selftests. A test file sources it, defines functions named test_*,
# and ends with run_tests. Each function runs in the client, in a subshell under "set -e".

LIB=${BASH_SOURCE[0]%/*}
# shellcheck source=selftests/lib/checks.sh
. "$LIB/checks.sh"
# shellcheck source=selftests/lib/host.sh
. "$LIB/host.sh"
# shellcheck source=selftests/lib/strict.sh
. "$LIB/strict.sh"
# shellcheck source=selftests/lib/client.sh
. "$LIB/client.sh"
# shellcheck source=selftests/lib/tap.sh
. "$LIB/tap.sh"

LAB_STATE=/run/lab

# run_on_guest GUEST 'SCRIPT', or run_on_guest GUEST FUNCTION ARG...: like on_guest, but under
# "set -e" and with checks.sh, host.sh and strict.sh, and on a client with client.sh. The guest
# caches those: the checkout is slow to read.
run_on_guest() {
	local guest=$1 script=$2 copy=$SCRATCH/lib.sh libraries=checks,host,strict

	shift
	(($# == 1)) || script=${*@Q}
	[[ $guest != client ]] || { eval "$script"; return; }
	[[ $guest == server* ]] || libraries+=,client
	on_guest "$guest" "set -e
		[[ -e $copy ]] || {
			mkdir -p $SCRATCH
			cat /trs/selftests/lib/{$libraries}.sh >$copy.\$\$
			mv $copy.\$\$ $copy
		}
		. $copy
		$script" || fail "failed on the $guest: $*"
}

run_on_server() { run_on_guest server "$@"; }

# run_on_all 'SCRIPT', or run_on_all FUNCTION ARG...: on all running guests concurrently.
run_on_all() {
	local guest job jobs=()

	for guest in $LAB_REMOTE_GUESTS; do
		[[ ! -e $LAB_STATE/$guest.stopped ]] || continue
		run_on_guest "$guest" "$@" &
		jobs+=("$!")
	done
	run_on_guest client "$@"
	for job in "${jobs[@]}"; do wait "$job" || return; done
}

# run_on_both 'SCRIPT', or run_on_both FUNCTION ARG...: on the first client and the first server.
run_on_both() {
	local job

	run_on_server "$@" &
	job=$!
	run_on_guest client "$@"
	wait "$job"
}

require_rdma() { [[ $TRANSPORT == rdma ]] || skip_case "needs RDMA"; }

require_guests() {
	local guest

	for guest; do
		[[ " $LAB_REMOTE_GUESTS " == *" $guest "* ]] || skip_case "needs the guest $guest"
	done
}

# All receivers drop the link's packets, so that no sender sees an error.
cut_link() { run_on_all drop_input "cut$1" iif "eth$1"; }
restore_link() { run_on_all accept_input "cut$1"; }
cut_all_links() { run_on_all drop_input cut iifname '"eth*"'; }
restore_all_links() { run_on_all accept_input cut; }

# delay_link LINK TIME: delays the packets that the client sends.
delay_link() { set_netem "$1" delay "$2"; }
remove_link_delay() { reset_netem "$1"; }

# check_console GUEST: a terminated guest's kernel log remains only in its console file.
check_console() {
	local messages

	messages=$(tac "$LAB_OUT/$1.console" | sed "/$LOG_CHECK_MARKER/q" | tac)
	[[ $messages =~ $KERNEL_ERROR_REGEX ]] || return 0
	echo "the $1's console has a warning:"$'\n'"$messages"
	return 1
}

# Reverts the effects of labctl.
restore_lab() {
	local file files=("$LAB_STATE"/*) guest stopped_guests=() status=0

	[[ -e ${files[0]} ]] || return 0
	for file in "${files[@]}"; do
		guest=${file##*/} guest=${guest%.*}
		case $file in
		*/partitioned) labctl reconnect ;;
		*.stopped) stopped_guests+=("$guest") ;;
		*.terminated) check_console "$guest" || status=1 ;;
		esac
	done
	((${#stopped_guests[@]} == 0)) || labctl start "${stopped_guests[@]}" || return
	rm -f "${files[@]}"
	return "$status"
}

clean_up_case() {
	local guest status=0
	local -A cleanup_jobs=()

	restore_lab || status=1
	for guest in $LAB_REMOTE_GUESTS; do
		run_on_guest "$guest" "clean_host $1" >"$SCRATCH/$guest.log" 2>&1 &
		cleanup_jobs[$guest]=$!
	done
	clean_host "$1" || status=1
	for guest in $LAB_REMOTE_GUESTS; do
		wait "${cleanup_jobs[$guest]}" || status=1
		read_attribute "$SCRATCH/$guest.log"
		[[ ! $VALUE ]] || echo "$VALUE"
	done
	exit "$status"
}

run_tests() {
	[[ ${LAB_REMOTE_GUESTS-} ]] || skip_all "needs the lab"
	[[ -d $SCRATCH ]] || mkdir "$SCRATCH"
	run_cases
}
