#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# trsctl with the real driver. trsctl-host.sh has the cases that need no kernel.
# stages: 6.12

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "${0%/*}/../../lib/trsctl-guest.sh"

test_apply_restores_a_disk_in_any_boot_order() {
	local apply_job paths

	export_and_map_with_trsctl --policy rr
	paths=("$SESSION"/paths/*)
	assert_true "${#paths[@]} == 2" 'one path from each port'
	assert_attribute /etc/trs/host-id "$(<"$SESSION/host_id")"
	verify_vdb_io A
	assert_output 0 /dev/trs0 trsctl map storage vol
	assert_output 5 '*already mapped*access-mode = rw*' trsctl map storage vol --read-only
	assert_output 0 '' trsctl apply
	assert_output 0 '' on_server 'trsctl apply && trsctl export vol /dev/vdb'
	assert_no_path_failure "$P0" "$P1"
	assert_output 0 "*$NAME*2/2 up*native*/dev/trs0*vol, 1G, rw, saved*" trsctl status
	assert_output 0 "*vol*/dev/vdb*$HOSTNAME*writer*connected*" on_server trsctl status

	assert_output 0 '' trsctl stop
	file_is_absent /dev/trs0
	run_on_server 'trsctl stop; rmmod trs_server'
	assert_output 7 '*not fully applied' trsctl apply
	rm /etc/hosts
	remove_rdma_device 1
	trsctl apply --wait 2>/dev/null &
	apply_job=$!
	assert_stable 1 is_running "$apply_job"
	assert_output 0 '' on_server trsctl apply
	wait_for_job 15 "$apply_job"
	trs-io /dev/trs0 check 8M 4K A
	assert_attribute "$SESSION/mpath_policy" 'round-robin*'
	add_rdma_device 1
	wait_for_connected "$P1"
	assert_output 0 '*remains and is applied at boot*' trsctl unmap vol
	assert_output 0 '' trsctl unmap storage/vol --forget
	file_is_absent "$MAP_CONFIG"
}

test_another_device_under_the_name_is_rejected() {
	local table='--noudevsync --table "0 2048 linear /dev/vdb 0"'

	set_up_hosts
	run_on_server "add_cleanup 'trsctl stop; dmsetup remove --noudevsync vol'
		dmsetup create vol --uuid first $table; dmsetup mknodes
		trsctl export vol /dev/mapper/vol --allow any --save
		assert_attribute $EXPORT_CONFIG \
			'*device = /dev/mapper/vol*device-id = dm-uuid:first*'
		trsctl stop; dmsetup remove --noudevsync vol
		dmsetup create vol --uuid second $table; dmsetup mknodes
		make_disk plain"
	assert_output 5 '*vol expects device-id dm-uuid:first*dm-uuid:second*' \
		on_server trsctl apply
	assert_output 5 '*vol expects device-id*' \
		on_server trsctl export vol /dev/mapper/vol --save
	assert_output 2 '*has no WWID*' on_server trsctl export plain /dev/test-plain --save
	run_on_server file_is_absent "$EXPORTS/vol"
	assert_output 0 '' on_server 'trsctl unexport vol --forget &&
		trsctl export vol /dev/mapper/vol --allow any && trsctl unexport vol'
	run_on_server file_is_absent "$EXPORT_CONFIG"
}

test_export_is_repeatable_after_the_device_is_renamed() {
	set_up_hosts
	run_on_server "add_cleanup 'trsctl stop; dmsetup remove --noudevsync new; dmsetup mknodes'
		dmsetup create old --noudevsync --table '0 2048 linear /dev/vdb 0'; dmsetup mknodes
		trsctl export vol /dev/mapper/old --allow any --save
		dmsetup rename --noudevsync old new; dmsetup mknodes"
	assert_output 0 '' on_server 'trsctl export vol /dev/mapper/new --save && trsctl apply'
	run_on_server assert_attribute "$EXPORT_CONFIG" '*device = /dev/mapper/new*'
	run_on_server assert_attribute "$EXPORT_CONFIG" '*device-id = dm-name:new*'
}

test_map_is_repeatable_concurrently_and_after_a_rename() {
	local job

	set_up_hosts
	run_on_server trsctl export vol /dev/vdb --allow any
	load_module trs_client
	# The first map stays in the driver until the second has been rejected as a duplicate.
	cut_all_links
	assert_output 0 /dev/trs0 trsctl map storage vol --save &
	job=$!
	wait_until 10 file_exists "$CLIENT/$NAME"
	# With discovery, the first map could time out while the second probes the TCP port.
	assert_output 0 /dev/trs0 trsctl map storage vol --path "$PATH0" --save &
	kernel_log_matches '*already maps vol*'
	restore_all_links
	wait "$!"
	wait "$job"

	add_cleanup "echo $HOSTNAME >/proc/sys/kernel/hostname"
	echo renamed >/proc/sys/kernel/hostname
	assert_output 0 /dev/trs0 trsctl map storage vol --save
	assert_output 0 /dev/trs0 trsctl map "${SERVER_IP4[1]}" vol --save
	assert_output 0 "$NAME.vol.conf" ls /etc/trs/maps.d
}

# Without /run/trs, as after an upgrade, apply has the driver compare the secrets.
test_a_changed_secret_fails_apply() {
	local change_secret="printf 'secret = %032d' 7 >/etc/trs/keys/db.conf"

	set_up_hosts
	run_on_server 'trsctl key new db; trsctl export vol /dev/vdb --allow key:db --save'
	on_server trsctl key show db | trsctl key import db
	assert_output 0 /dev/trs0 trsctl map storage vol --key db --save
	run_on_both "rm -rf /run/trs; trsctl apply; $change_secret"
	assert_output 5 '*db.conf differs from the one that session*' trsctl apply
	assert_output 5 '*db.conf differs from the one that the server uses*' on_server trsctl apply
	run_on_both 'rm -rf /run/trs'
	assert_output 2 '*exists with another key*' trsctl apply
	assert_output 6 '*a different secret*' on_server trsctl apply

	# The waiting client still needs the UUID.
	run_on_server 'trsctl unexport vol 2>/dev/null'
	assert_output 5 "*in use by $HOSTNAME*" on_server trsctl unexport vol --forget
}

test_an_export_inherits_its_configuration() {
	set_up_hosts
	run_on_server "trsctl export vol /dev/vdb --allow 192.0.2.0/24 --rnbd --save
		trsctl unexport vol 2>/dev/null
		trsctl export vol /dev/vdb --allow 198.51.100.0/24 --save
		assert_attribute $EXPORTS/vol/rnbd 1
		assert_attribute $EXPORT_CONFIG '*rnbd = yes*192.0.2.0/24*198.51.100.0/24'
		trsctl unexport vol 2>/dev/null
		trsctl export vol /dev/vdb --rnbd=no --save
		assert_attribute $EXPORTS/vol/rnbd 0
		assert_attribute $EXPORT_CONFIG '*192.0.2.0/24*198.51.100.0/24*rnbd = no'"
}

test_paths_and_statistics() {
	local path6=ip:${CLIENT_IP6[0]}@ip:${SERVER_IP6[0]}

	export_and_map_with_trsctl
	assert_output 0 '' trsctl policy storage rr
	assert_output 0 round-robin trsctl policy /dev/trs0
	assert_output 0 '' trsctl set trs0 --no-path-timeout 99 --heartbeat-timeout-ms 400
	assert_json '.sessions[0].heartbeat_timeout_ms' 400 status
	start_load
	run_on_server trsctl allow vol "${CLIENT_IP6[0]}"
	assert_output 0 '' trsctl path add storage "${SERVER_IP6[0]}"
	assert_output 0 '' trsctl path remove storage "${CLIENT_IP4[0]}"
	assert_attribute "$MAP_CONFIG" \
		"*path = $PATH1*policy = round-robin*timeout = 99*path = $path6"
	[[ $VALUE != *"$PATH0"* ]]
	assert_output 0 '' trsctl path disconnect storage "$path6"
	assert_output 3 '*Problem: *is stopped*' trsctl status
	assert_output 5 '*would have no connected path*' trsctl path remove storage "$PATH1"
	assert_output 0 "*${SERVER_IP4[1]}+( )ok+( )[1-9]*" trsctl top --count 1
	assert_output 0 '' trsctl path reconnect storage "$path6"
	assert_output 5 '*--force*' trsctl unmap vol
	stop_load /dev/vdb
	read_counter "$P1" writes
	local write_count=$VALUE
	assert_output 0 '' trsctl stats storage --reset
	assert_json '[.paths[].writes]' '[0,0]' stats
	assert_output 0 \
		"*trs_client_path_writes_total{session=\"$NAME\",path=\"$PATH1\"} $write_count"$'\n*' \
		trsctl metrics

	# Shutdown limits the wait, and leaves a disk that is in use to its holder.
	assert_output 0 '*trs0 is open*' trsctl stop </dev/trs0
	assert_attribute "$SESSION/no_path_timeout" 30
	assert_attribute "$DISK/state" open
	assert_attribute "$MAP_CONFIG" '*timeout = 99*'
}

test_keys_rules_and_revocation() {
	set_up_hosts
	run_on_server 'trsctl key new db; trsctl export vol /dev/vdb --allow key:db --save'
	assert_output 6 'trsctl: *' trsctl map storage vol
	assert_output 6 '*key db does not exist*' trsctl map storage vol --key db
	on_server trsctl key show db | trsctl key import db
	assert_output 4 '*vole*' trsctl map storage vole --key db
	assert_output 0 /dev/trs0 trsctl map storage vol --key db --save
	verify_vdb_io K
	assert_output 5 '*first run trsctl deny vol key:db' on_server trsctl key remove db

	# apply --wait does not wait for an export that has another writer.
	echo "$HOST_B" >/etc/trs/host-id
	cp "$MAP_CONFIG" /etc/trs/maps.d/other.vol.conf
	assert_output 5 "*$HOSTNAME*other.vol.conf is not fully applied" \
		timeout 20 trsctl apply --wait

	run_on_server trsctl revoke vol "$HOSTNAME"
	assert_disk_failed trs0 writer_revoked
	assert_output 3 '*Problem: /dev/trs0 fails all I/O: *revoked*' trsctl status
	assert_json '.sessions[0].disks[0].error_code' '"writer_revoked"' status
	assert_output 1 '*trs0 is mapped but failed*' trsctl map storage vol
	assert_output 0 '' trsctl remap vol
	verify_vdb_io R
	run_on_server "sed -i s/key:db/203.0.113.9/ $EXPORT_CONFIG; trsctl apply
		assert_attribute $EXPORTS/vol/allow ip:203.0.113.9/32"
}

test_doctor_and_soft_roce() {
	set_up_hosts
	add_cleanup add_rdma_device 0
	add_cleanup add_rdma_device 1
	add_cleanup rdma link delete rxe_eth0
	run_on_server 'trsctl export vol /dev/vdb --allow any
		drop_input big iif eth1 meta length gt 1500'
	# Other ICMP packets from the server must not extend the wait for an echo.
	run_on_server "busybox ping -q -i 0.2 -w 60 ${CLIENT_IP4[1]} &>/dev/null &
		add_cleanup kill \$!"
	assert_output 3 \
		"*ok *port r0/1 (eth0) is up*ok *${SERVER_IP4[0]} reaches the server"$'\n'"FAULT*${SERVER_IP4[1]} drops packets of 4200*" \
		timeout 30 trsctl doctor storage
	rdma link delete r0
	rdma link delete r1
	assert_output 7 '*Connection refused*--tcp' trsctl map storage vol
	assert_output 0 '*no RDMA port, so it uses TCP*' trsctl doctor
	assert_output 0 '*port rxe_eth0/1 (eth0) is up*is Soft-RoCE*' \
		trsctl doctor --soft-roce eth0
	assert_output 0 /dev/trs0 trsctl map storage vol --save
	trsctl stop
	rdma link delete rxe_eth0
	assert_output 0 '' trsctl apply maps
	verify_vdb_io S
}

test_a_stuck_rdma_command_times_out() {
	add_cleanup rm -rf /etc/trs "$SCRATCH/rdma"
	printf '#!/bin/sh\nexec sleep 60\n' >"$SCRATCH/rdma"
	chmod +x "$SCRATCH/rdma"
	mkdir -p /etc/trs/soft-roce.d
	touch /etc/trs/soft-roce.d/lo.conf
	assert_output 1 '*rdma link add * timed out*' \
		env "PATH=$SCRATCH:$PATH" timeout 20 trsctl apply
}

test_a_routed_server_is_probed_only_from_ports_with_a_route() {
	add_cleanup ip route delete 203.0.113.0/24
	add_cleanup ip route delete fd00:ff::/64
	assert_output 7 '*no RDMA port of this host has a route to 203.0.113.1*' \
		trsctl map 203.0.113.1 vol --transport rdma
	ip route add 203.0.113.0/24 via "${SERVER_IP4[0]}"
	ip route add fd00:ff::/64 via "${SERVER_IP6[1]}"
	run_on_server 'add_cleanup ip address delete 203.0.113.1/24 dev eth0
		add_cleanup ip address delete fd00:ff::1/64 dev eth1
		ip address add 203.0.113.1/24 dev eth0
		ip address add fd00:ff::1/64 dev eth1 nodad'
	assert_output 3 \
		"*${CLIENT_IP4[0]}@203.0.113.1: no listener*${CLIENT_IP6[1]}@fd00:ff::1: no listener*" \
		trsctl doctor 203.0.113.1,fd00:ff::1
	[[ $VALUE == *"tcp:${CLIENT_IP4[0]}@tcp:203.0.113.1: no listener"* ]]
	[[ $VALUE != *@*@*@*@*@* ]] || fail "more than two paths of each transport: $VALUE"
}

test_more_paths_than_fit_in_one_sysfs_write() {
	local paths

	set_up_hosts
	run_on_server trsctl export vol /dev/vdb --allow any &
	add_cleanup recover_soft_roce 0
	add_addresses 128
	# Before the addresses go: Soft-RoCE can fail for good if it sends from one at that moment.
	add_cleanup trsctl stop
	wait "$!"
	assert_output 2 '*129 paths*' \
		trsctl map storage vol "${MANY_PATHS[@]/#/--path=}" --path "$PATH1"
	assert_output 0 /dev/trs0 trsctl map storage vol "${MANY_PATHS[@]/#/--path=}" --save
	paths=("$CLIENT/$NAME"/paths/*)
	assert_true "${#paths[@]} == 128" 'the number of paths'
	assert_output 0 128 grep -c ^path "$MAP_CONFIG"
}

# TRSCTL_ROOT replaces the driver here, so that state_dir can change without a module reload.
test_export_creates_only_the_last_component_of_state_dir() {
	local root=$SCRATCH/root
	local command=(env "TRSCTL_ROOT=$root" trsctl export vol /dev/vdb --allow any)

	run_on_server "add_cleanup rm -rf $root
		mkdir -p $root/{run,sys/module/trs_server/parameters,$SERVER/ctl}
		touch $root$SERVER/ctl/add_export
		echo /volume/state >$root/sys/module/trs_server/parameters/state_dir"
	assert_output 4 '*cannot create the directory */volume/state: No such file*' \
		on_server "${command[@]}"
	run_on_server "assert_attribute $root$SERVER/ctl/add_export ''; mkdir $root/volume"
	assert_output 0 '*' on_server "${command[@]}"
	assert_output 0 700 on_server stat -c %a "$root/volume/state"
}

run_tests
