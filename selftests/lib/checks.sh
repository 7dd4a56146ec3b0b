# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2053
# Assertions and waits, for either host. They use only builtins, since a process costs tens of
# milliseconds under emulation. A PATTERN is a shell pattern that must match the whole text.

shopt -s extglob

CLIENT=/sys/class/trs-client
SERVER=/sys/class/trs-server
EXPORTS=$SERVER/ctl/exports
: "${SCRATCH:=/run/selftest}"

# The multiplier for timeouts and time bounds.
: "${TIMEOUT_SCALE:=1}"
[[ ${LAB_KERNEL-} != debug ]] || TIMEOUT_SCALE=4

# The transport of the default paths, and the prefix of its addresses.
TRANSPORT=rdma PREFIX=ip
[[ ${LAB_RDMA-} != none ]] || TRANSPORT=tcp PREFIX=tcp

KERNEL_ERROR_REGEX='WARNING:|BUG:|UBSAN:|Oops|Call Trace:|INFO: task|detected stall|unreferenced object'

declare -A STRERROR=(
	[EACCES]='Permission denied' [EADDRINUSE]='Address already in use'
	[EADDRNOTAVAIL]='Cannot assign requested address' [EBUSY]='Device or resource busy'
	[ECONNREFUSED]='Connection refused' [EEXIST]='File exists' [EINVAL]='Invalid argument'
	[EHOSTUNREACH]='No route to host'
	[EIO]='Input/output error' [EKEYREJECTED]='Key was rejected by service'
	[EMEDIUMTYPE]='Wrong medium type' [ENETUNREACH]='Network is unreachable'
	[ENODEV]='No such device' [ENOENT]='No such file or directory'
	[ENOKEY]='Required key not available' [ENOTBLK]='Block device required'
	[ENOPKG]='Package not installed' [ENOSPC]='No space left on device'
	[EBADE]='Invalid exchange' [ENOLINK]='Link has been severed'
	[ENOTUNIQ]='Name not unique on network' [EOPNOTSUPP]='Operation not supported'
	[EPERM]='Operation not permitted' [ERANGE]='Numerical result out of range'
	[EROFS]='Read-only file system' [ESRCH]='No such process'
	[ETIMEDOUT]='Connection timed out' [EUCLEAN]='Structure needs cleaning'
	[EUSERS]='Too many users' [EXDEV]='Invalid cross-device link'
)

fail() { echo "$*" >&2; exit 1; }

# add_cleanup SCRIPT: runs it on this host when the case ends, in reverse order of registration.
add_cleanup() { echo "$*" >>"$SCRATCH/cleanups"; }

run_cleanups() {
	local steps index

	[[ -s $SCRATCH/cleanups ]] || return 0
	mapfile -t steps <"$SCRATCH/cleanups"
	: >"$SCRATCH/cleanups"
	for ((index = ${#steps[@]} - 1; index >= 0; index--)); do
		eval "${steps[index]}" 2>/dev/null || true
	done
}

sleep_seconds() {
	[[ ${SLEEP_FD-} ]] || exec {SLEEP_FD}<> <(:)
	read -rt "$1" -u "$SLEEP_FD" || true
}

sleep_ms() { sleep_seconds "$(($1 / 1000)).$(printf %03d $(($1 % 1000)))"; }

# pick_weighted NAME:WEIGHT...: sets CHOICE to a random NAME.
pick_weighted() {
	local entry remainder=0

	for entry; do ((remainder += ${entry#*:})); done
	remainder=$((RANDOM % remainder))
	for entry; do
		(((remainder -= ${entry#*:}) >= 0)) || break
	done
	CHOICE=${entry%:*}
}

# read_attribute FILE: sets VALUE.
read_attribute() {
	VALUE=
	[[ -r $1 ]] || return
	IFS= read -rd '' VALUE <"$1" || true
	VALUE=${VALUE%$'\n'}
}

get_last_error() {
	case $1 in
	"$SERVER"/*) read_attribute "$SERVER/ctl/last_error" ;;
	*) read_attribute "$CLIENT/ctl/last_error" ;;
	esac
}

# write_attribute FILE TEXT...
write_attribute() {
	echo "${*:2}" >"$1" && return
	get_last_error "$1"
	fail "writing '${*:2}' to $1 failed: $VALUE"
}

# attribute_matches FILE PATTERN
attribute_matches() { read_attribute "$1" && [[ $VALUE == $2 ]]; }
assert_attribute() { attribute_matches "$@" || fail "$1 is '$VALUE', expected '$2'"; }
file_exists() { [[ -e $1 ]]; }
file_is_absent() { [[ ! -e $1 ]]; }

# assert_true EXPRESSION DESCRIPTION: an arithmetic assertion.
assert_true() { (($1)) || fail "$2: assertion failed: $1"; }

# assert_errno ERRNO[|ERRNO]... COMMAND...
assert_errno() {
	local errno file=$SCRATCH/error.$BASHPID

	! "${@:2}" 2>"$file" || fail "'${*:2}' succeeded, expected $1"
	read_attribute "$file"
	for errno in ${1//|/ }; do
		[[ $VALUE != *": ${STRERROR[$errno]}" ]] || return 0
	done
	fail "'${*:2}' failed with '$VALUE', expected $1"
}

try_write() { echo "${*:2}" >"$1"; }

# assert_write_fails ERRNO PATTERN FILE TEXT...: the write fails with ERRNO, last_error contains
# PATTERN in any case, and the kernel log contains last_error.
assert_write_fails() {
	assert_errno "$1" try_write "${@:3}"
	get_last_error "$3"
	[[ ${VALUE,,} == *${2,,}* ]] ||
		fail "last_error for '${*:4}' is '$VALUE', expected it to contain '$2'"
	kernel_log_matches "*${VALUE//[][\\*?()]/*}*" || fail "the kernel log lacks '$VALUE'"
}

# kernel_log_matches PATTERN: whether a kernel log line after the previous match matches.
kernel_log_matches() {
	local line

	[[ ${LOG_FD-} ]] || exec {LOG_FD}< <(exec dmesg --follow --notime 2>/dev/null)
	while read -rt "$((2 * TIMEOUT_SCALE))" -u "$LOG_FD" line; do
		[[ $line != $1 ]] || return 0
	done
	return 1
}

start_clock() { CLOCK=${EPOCHREALTIME//[!0-9]/}; }
read_clock() { ELAPSED=$(((${EPOCHREALTIME//[!0-9]/} - CLOCK) / 1000)); }

is_stopped() { is_running "$1" && [[ $JOB_STATE == T ]]; }

# wait_until SECONDS COMMAND...: polls until COMMAND succeeds.
wait_until() {
	local CLOCK ELAPSED

	start_clock
	until "${@:2}"; do
		read_clock
		((ELAPSED < $1 * 1000 * TIMEOUT_SCALE)) ||
			fail "timed out after $ELAPSED ms waiting for '${*:2}' (read '${VALUE-}')"
		sleep_seconds 0.05
	done
}

# assert_stable SECONDS COMMAND...: COMMAND succeeds at every poll for that long.
assert_stable() {
	local CLOCK ELAPSED=0

	start_clock
	while ((ELAPSED < $1 * 1000)); do
		"${@:2}" || fail "'${*:2}' became false after $ELAPSED ms (read '${VALUE-}')"
		sleep_seconds 0.1
		read_clock
	done
}

# assert_duration MAX-SECONDS DESCRIPTION COMMAND...: prints the duration, and sets ELAPSED in ms.
assert_duration() {
	local CLOCK

	start_clock
	"${@:3}"
	read_clock
	echo "$2: $ELAPSED ms"
	assert_true "$ELAPSED <= $1 * 1000 * $TIMEOUT_SCALE" "$2"
}

# A job that has exited is a zombie, for which kill -0 succeeds, until bash reaps it.
is_running() { read -r _ _ JOB_STATE _ 2>/dev/null <"/proc/$1/stat" && [[ $JOB_STATE != Z ]]; }
has_exited() { ! is_running "$1" || { VALUE="state $JOB_STATE"; false; }; }

# wait_for_job SECONDS PID: waits for a background job, and returns its exit status.
wait_for_job() { wait_until "$1" has_exited "$2" && wait "$2"; }
