# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Runs a file's cases and prints TAP. The caller defines "clean_up_case FAILED".

KSFT_SKIP=4
TIMED_OUT=124
: "${CASE_TIMEOUT:=90}"

skip_case() { echo "$*" >"$SCRATCH/skip"; exit "$KSFT_SKIP"; }

skip_all() {
	printf 'TAP version 13\n1..0 # SKIP %s\n' "$*"
	exit "$KSFT_SKIP"
}

# run_with_timeout COMMAND...: runs it under "set -e" in its own process group, and then kills that
# group. Does not wait for a process that is blocked in the kernel.
run_with_timeout() {
	local status

	set -m
	(
		set +m -eE
		trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: failed: $BASH_COMMAND" >&2' ERR
		trap 'echo "$?" >&"$STATUS_FD"' EXIT
		"$@"
	) </dev/null &>>"$SCRATCH/log" &
	CASE_GROUP=$!
	set +m
	disown
	read -rt "$((CASE_TIMEOUT * TIMEOUT_SCALE))" -u "$STATUS_FD" status || {
		echo "timed out: $*" >>"$SCRATCH/log"
		status=$TIMED_OUT
	}
	kill -KILL -- "-$CASE_GROUP" 2>/dev/null
	return "$status"
}

# Runs the test_* functions that match the regular expression $TESTS. Returns the exit status.
run_cases() {
	local name cases=() lines status n=0 passed=0 failed=0

	for name in $(compgen -A function test_); do
		[[ ! $name =~ ${TESTS:-.} ]] || cases+=("${name#test_}")
	done
	exec {STATUS_FD}<> <(:)
	sleep_seconds 0.001
	printf 'TAP version 13\n1..%d\n' "${#cases[@]}"
	for name in "${cases[@]}"; do
		: >"$SCRATCH/log"
		start_clock
		# Neither call may be tested with || or if, which would turn "set -e" off within.
		run_with_timeout "test_$name"
		status=$?
		run_with_timeout clean_up_case "$((status && status != KSFT_SKIP))"
		status=$(($? ? 1 : status))
		read_clock
		mapfile -t lines <"$SCRATCH/log"
		((${#lines[@]} == 0)) || printf '# %s\n' "${lines[@]}"
		((++n))
		case $status in
		0) echo "ok $n $name # $ELAPSED ms"; ((++passed)) ;;
		"$KSFT_SKIP") echo "ok $n $name # SKIP $(<"$SCRATCH/skip")" ;;
		*) echo "not ok $n $name # $ELAPSED ms"; ((++failed)) ;;
		esac
	done
	return "$((failed ? 1 : passed ? 0 : KSFT_SKIP))"
}
