# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Helpers for the boot-* scripts, which run in the client, one per boot, on persistent disks.

# shellcheck source=packaging/tests/cases/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# run_in_server SCRIPT: with these functions defined
run_in_server() { on_server ". $SHARE/guest.sh; set +e; $1"; }

run_in_both() {
	local server status=0

	run_in_server "$1" &
	server=$!
	eval "$1" || status=$?
	wait $server && return $status
}

# wait_until SECONDS COMMAND...
wait_until() {
	local deadline=$((SECONDS + $1))

	until "${@:2}"; do
		((SECONDS < deadline)) || return
		sleep 2
	done
}

has_selftest_ended() {
	systemctl is-system-running --wait >/dev/null
	! systemctl -q is-active trs-selftest.service
}

# assert_selftest_result RELEASE LINE...
assert_selftest_result() {
	wait_until 600 has_selftest_ended &&
		assert_result "$@" "srcversion=$(get_srcversions "$1")" && return
	journalctl -n 25 -u trs-selftest.service
	return 1
}

check_data() {
	check "$1, fstab mounts the disk automatically" wait_until 180 mountpoint -q /mnt
	check "the data is intact" sha256sum -c /root/sums
	check "no unit had to be killed at the last shutdown" \
		run_in_both 'journalctl -qb -1 _PID=1 >/tmp/log &&
			! grep -E "timed out|Killing|ordering cycle" /tmp/log'
}

save_journals() { run_in_both "journalctl -b >$SHARE/${0##*/}.\$LAB_ROLE.journal"; }
[[ $LAB_ROLE == server ]] || trap save_journals EXIT
