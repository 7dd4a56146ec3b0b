# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# Restores a real host's state when a test exits. AT_EXIT has the scripts to run, oldest first.

# Creates $SCRATCH.
set_up_teardown() {
	SCRATCH=$(mktemp -d) || return
	AT_EXIT=("rm -r ${SCRATCH@Q}")
	trap tear_down EXIT
	trap 'exit 143' TERM INT HUP PIPE
}

tear_down() {
	local n

	trap '' TERM INT HUP PIPE
	[[ ! ${CASE_GROUP-} ]] || kill -KILL -- "-$CASE_GROUP" 2>/dev/null
	for ((n = ${#AT_EXIT[@]} - 1; n >= 0; n--)); do
		eval "${AT_EXIT[n]}" 2>/dev/null
	done
}

# is_module_in_use MODULE: whether another user has created an object that depends on it.
is_module_in_use() {
	case $1 in
	trs_client) compgen -G "$CLIENT/!(ctl)" ;;
	trs_server) compgen -G "$EXPORTS/*" ;;
	rdma_rxe) compgen -G '/sys/class/infiniband/*/parent' ;;
	dummy) [[ $(ip link show type dummy) ]] ;;
	*) false ;;
	esac >/dev/null
}

unload_if_unused() { [[ ! -d /sys/module/$1 ]] || is_module_in_use "$1" || rmmod "$1"; }

# Sets DISK and DEVICE to the disk of the session $NAME.
find_disk() {
	for DISK in /sys/block/trs*; do
		DEVICE=/dev/${DISK##*/}
		! attribute_matches "$DISK/trs/session" "$NAME" || return 0
	done
	return 1
}
