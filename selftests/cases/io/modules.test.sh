#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The RDMA transport is a module that loads by itself, and stays loaded while it has a user.
# stages: 6.12 6.1 debug

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"

test_trs_rdma_loads_with_its_first_user_and_outlasts_the_last() {
	[[ $(modinfo -F depends trs_transport) != *@(ib_core|rdma_cm)* ]]
	modprobe trs_client
	[[ -d /sys/module/trs_rdma ]]
	modprobe trs_server
	rmmod trs_client
	[[ $(rmmod trs_rdma 2>&1 || true) == *'in use'* ]]
	modprobe -r trs_client trs_server trs_rdma trs_transport
	[[ ! -d /sys/module/trs_transport ]]
}

test_a_map_loads_trs_rdma_if_the_client_could_not() {
	local config=/run/modprobe.d/trs-test.conf

	run_on_server add_export vol
	mkdir -p "${config%/*}"
	echo 'install trs_rdma false' >"$config"
	add_cleanup rm -f "$config"
	modprobe trs_client
	assert_write_fails EINVAL '*transport module*' "$MAP" \
		"sessname=s path=$PATH0 device_path=vol"
	rm "$config"
	map_export vol
	verify_io trs0
}

run_tests
