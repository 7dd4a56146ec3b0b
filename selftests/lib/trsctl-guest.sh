# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Setup for the tests of trsctl in the lab.

NAME=${HOSTNAME%%.*}@storage
MAP_CONFIG=/etc/trs/maps.d/$NAME.vol.conf
EXPORT_CONFIG=/etc/trs/exports.d/vol.conf

# The server is "storage", with an address on each link. Its /dev/vdb has a serial number.
set_up_hosts() {
	add_cleanup "rm -rf /etc/trs /run/trs /etc/hosts; on_server rm -rf /etc/trs /run/trs"
	echo 'multi on' >/etc/host.conf
	printf '%s storage\n' "${SERVER_IP4[@]}" "${SERVER_IP6[@]}" >/etc/hosts
}

# export_and_map_with_trsctl [MAP-OPTION...]
export_and_map_with_trsctl() {
	set_up_hosts
	on_server trsctl export vol /dev/vdb --allow 192.0.2.0/24 --allow 198.51.100.0/24 --save &
	load_module trs_client
	wait "$!"
	assert_output 0 /dev/trs0 trsctl map storage vol --save "$@"
	SESSION=$CLIENT/$NAME P0=$CLIENT/$NAME/paths/$PATH0 P1=$CLIENT/$NAME/paths/$PATH1
	wait_for_connected "$P0" "$P1"
}

verify_vdb_io() {
	trs-io /dev/trs0 write 8M 4K "$1"
	on_server trs-io /dev/vdb check 8M 4K "$1"
}

# Installs what trs-utils does, and starts udev with an empty database.
start_udev() {
	add_cleanup 'rm -rf /etc/udev/rules.d/*trs* /usr/sbin/trsctl /run/udev /run/lvm /dev/disk'
	add_cleanup /trs/packaging/lvm/lvm-filter remove
	add_cleanup udevadm control --exit
	cp /trs/packaging/udev/*.rules /etc/udev/rules.d
	cp /trs/build/bin/trsctl /usr/sbin
	/trs/packaging/lvm/lvm-filter add
	SYSTEMD_LOG_LEVEL=err /lib/systemd/systemd-udevd --daemon --resolve-names=never 2>/dev/null
}
