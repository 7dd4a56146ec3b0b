# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154,SC2053
# Assertions about trsctl, on top of lib/checks.sh.

# assert_output STATUS PATTERN COMMAND...: sets VALUE to its standard output and standard error.
assert_output() {
	local status=0 file=$SCRATCH/output.$BASHPID

	"${@:3}" &>"$file" || status=$?
	read_attribute "$file"
	[[ $status == $1 && $VALUE == $2 ]] ||
		fail "'${*:3}' exited with $status and printed '$VALUE', expected $1 and '$2'"
}

# assert_json FILTER RESULT ARGUMENT...: of "trsctl ARGUMENT... --json".
assert_json() {
	VALUE=$(jq -c "$1" < <(trsctl "${@:3}" --json || true))
	[[ $VALUE == "$2" ]] || fail "$1 is $VALUE, expected $2"
}

# list_completions LINE: prints the completions for the end of LINE.
# shellcheck disable=SC2034
list_completions() {
	local COMP_LINE=$1 COMP_POINT=${#1} COMPREPLY

	# shellcheck source=cli/completion.bash
	. "$TOP/cli/completion.bash"
	_trsctl trsctl "${1##*[ :@]}" || true
	echo "${COMPREPLY[*]}"
}
