# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# TAP lines without numbers; packaging/tests/run adds those.

# check DESCRIPTION COMMAND...
check() {
	local output

	if output=$("${@:2}" 2>&1); then
		echo "ok - $1"
		[[ ! $output ]] || echo "    ${output//$'\n'/$'\n'    }"
	else
		echo "not ok - $1"
		printf '%s\n' "${*:2}" "$output" | tail -30 | sed 's/^/#  /'
	fi
}

assert_fails() { ! "$@"; }
assert_no_output() { ! "$@" | grep .; }

# assert_output PATTERN COMMAND...: ignores the exit status
assert_output() {
	local output

	output=$("${@:2}" 2>&1)
	grep -E -- "$1" <<<"$output" || { echo "$output"; return 1; }
}

# assert_exit_status CODE COMMAND...
assert_exit_status() {
	local status=0

	"${@:2}" || status=$?
	((status == $1)) || { echo "exit status $status, expected $1"; return 1; }
}
