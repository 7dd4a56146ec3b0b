# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Cases of trsctl-host.sh: the running state against saved files, renames, and changes of writer.

OTHER_UUID=0a1b2c3d-0000-4000-8000-00000000000e
DISK0=$ROOT/sys/block/trs0/trs

change_secret() { echo "secret = $(printf %032d 7)" >"$ETC/keys/db.conf"; }

test_a_changed_secret_is_reported_on_the_client() {
	trsctl key new db
	make_fake_session s
	write_files "$CLIENT/s" key=db
	make_fake_disk trs0 s vol
	write_map_config s.vol 'key = db' "path = $PATH0" "path = $PATH1"
	assert_output 0 '' trsctl apply
	assert_output 0 '*' trsctl status
	change_secret
	assert_output 5 '*db.conf differs from the one that session s uses*' \
		timeout 10 trsctl apply --wait
	assert_output 3 '*Problem: the secret in *db.conf differs from the one*' trsctl status
}

test_a_changed_secret_is_reported_on_the_server() {
	trsctl key new db
	make_fake_export vol
	assert_output 0 '' trsctl allow vol key:db
	change_secret
	assert_output 3 '*Problem: the secret in *db.conf differs from the one that the server uses*' \
		trsctl status
	assert_output 5 '*db.conf differs from the one*' trsctl allow vol key:db
	rm "$ETC/keys/db.conf"
	assert_output 3 '*Problem: cannot read *db.conf*' trsctl status
}

test_a_deleted_line_is_applied_or_reported() {
	local paths=("path = $PATH0" "path = $PATH1")

	make_fake_session s
	make_fake_disk trs0 s vol
	write_map_config s.vol "${paths[@]}"
	write_files "$CLIENT/s" no_path_timeout=9
	assert_output 3 '*Problem: session s has no-path-timeout = 9, but * has -1' trsctl status
	assert_output 0 '' trsctl apply
	assert_attribute "$CLIENT/s/no_path_timeout" $'9\n-1'
	make_fake_session s
	write_files "$CLIENT/s" key=db
	assert_output 5 '*has key = db, but * has (none)' trsctl apply
	make_fake_session s
	write_map_config s.vol "${paths[0]}"
	assert_output 5 '*has the path 198.51.100.2@198.51.100.1, which is not saved*' trsctl apply
}

test_status_reports_an_edited_file() {
	make_fake_session s
	make_fake_disk trs0 s vol
	make_fake_export vol
	write_map_config s.vol 'read-only = yes' 'policy = rr' "path = $PATH0" "path = $PATH1" \
		'path = fd00::1'
	write_export_config 'allow = any'
	write_files "$ETC" "host-id=$OTHER_UUID"
	write_files "$ETC/soft-roce.d" eth9.conf=
	assert_output 3 \
		"*policy = min-inflight, but * round-robin*is missing the saved path fd00::1*host-id = $UUID, *" \
		trsctl status
	[[ $VALUE == *'s.vol.conf differs'*'access-mode = rw'*'/vol.conf differs'*'active rules'* ]]
	[[ $VALUE == *'eth9.conf is saved but not active'* ]]
}

test_map_is_repeatable_after_a_rename() {
	local session=old-name@storage

	make_fake_session $session
	make_fake_disk trs0 $session vol
	make_fake_disk trs1 $session other
	write_map_config $session.vol 'server = storage' "path = $PATH0" "path = $PATH1"
	assert_output 0 /dev/trs0 trsctl map storage vol --save
	assert_output 0 /dev/trs0 trsctl map new-server-name vol --path 192.0.2.1 --save
	assert_output 0 "$session.vol.conf" ls "$ETC/maps.d"
	assert_attribute "$CLIENT/ctl/map_device" ''
	assert_output 0 min-inflight trsctl policy storage
	assert_output 0 '' trsctl unmap storage/other

	assert_output 1 '*unmapped immediately*' trsctl map storage new --path "$PATH0"
	assert_attribute "$CLIENT/ctl/map_device" \
		"?sessname=$session device_path=new *host_id=$UUID"
	assert_output 1 '*unmapped immediately*' trsctl map elsewhere vol --path 203.0.113.1
	assert_attribute "$CLIENT/ctl/map_device" '*@elsewhere device_path=vol *'
}

test_an_export_name_selects_its_session() {
	make_fake_session a
	make_fake_disk trs0 a vol
	assert_output 0 min-inflight trsctl policy vol
	assert_json '[.paths[].session]' '["a","a"]' stats vol
	make_fake_session b
	make_fake_disk trs1 b vol
	assert_output 2 '*vol is ambiguous: it matches sessions a and b' trsctl policy vol rr
	assert_output 0 '' trsctl policy b/vol rr
	assert_attribute "$CLIENT/b/mpath_policy" '*round-robin'
}

test_forgetting_an_export_in_use_needs_force() {
	make_fake_export vol
	write_export_config
	assert_output 5 '*vol is in use by db1*--force*' trsctl unexport vol --forget
	assert_attribute "$SERVER/ctl/remove_export" ''
	file_exists "$ETC/exports.d/vol.conf"
	assert_output 0 '' trsctl unexport vol --forget --force
	file_is_absent "$ETC/exports.d/vol.conf"
	assert_output 0 "*db1 can resume only if it is exported with --uuid $UUID" \
		trsctl unexport vol
}

test_a_device_that_is_still_held_fails_unexport_and_stop() {
	write_export_config
	write_files "$SERVER/ctl" 'last_error=vol: writes are stuck'
	ln -s /dev/full "$SERVER/ctl/remove_export"
	assert_output 1 'trsctl: vol: writes are stuck' trsctl unexport vol --forget
	file_exists "$ETC/exports.d/vol.conf"
	assert_output 1 'trsctl: vol: writes are stuck' trsctl stop
	ln -sf /dev/null "$SERVER/ctl/remove_export"
	assert_output 0 '' trsctl stop
	ln -sf /dev/full "$SERVER/ctl/remove_export"
	assert_output 0 '' trsctl stop
}

test_a_revoked_host_is_shown_and_can_be_named() {
	make_fake_export vol
	assert_output 1 '*has no "readmit" attribute*' trsctl readmit vol all
	assert_json '.exports[0] | [.revoked, .data_loss]' '[[],false]' status
	assert_output 0 '' trsctl revoke vol db1
	write_files "$EXPORTS/vol" clients= "revoked=$UUID" readmit=
	assert_output 0 '' trsctl revoke vol db1
	assert_attribute "$EXPORTS/vol/revoke" "?$UUID?$UUID"
	assert_output 0 "*db1 *host *revoked *$UUID*" trsctl status
	assert_json '.exports[0].revoked' "[{\"host_id\":\"$UUID\",\"hostname\":\"db1\"}]" status
	assert_output 0 '*trs_server_export_revoked_hosts{export="vol"} 1*' trsctl metrics
	assert_output 4 '*no revoked host named db2*' trsctl readmit vol db2
	assert_output 0 '' trsctl readmit vol db1
	assert_attribute "$EXPORTS/vol/readmit" "?$UUID"
}

test_migration_and_readmit_are_not_saved() {
	local file=$ETC/maps.d/s.vol.conf

	make_fake_session s
	write_map_config s.vol 'access-mode = migration' "path = $PATH0" "path = $PATH1"
	assert_output 1 '*unmapped immediately*' trsctl apply
	assert_attribute "$CLIENT/ctl/map_device" '*access_mode=rw *'
	assert_output 1 '*unmapped immediately*' trsctl map a vol --session s --readmit
	assert_attribute "$CLIENT/ctl/map_device" '*access_mode=rw *access_mode=rw *readmit=1*'
	make_fake_disk trs0 s vol
	assert_output 0 /dev/trs0 \
		trsctl map a vol --session s --access-mode migration --readmit --save
	assert_attribute "$file" '*access-mode = rw*'
	[[ $VALUE != *migration* && $VALUE != *readmit* ]]
	write_files "$DISK0" access_mode=migration
	assert_output 0 '' trsctl apply
	echo 'readmit = yes' >>"$file"
	assert_output 2 '*unknown option "readmit"' trsctl apply --check
}

test_remap_all_skips_revoked_disks_and_continues_after_an_error() {
	local n reasons=('this host was revoked as the writer of a' 'writes were lost'
		'the device of export revoked was removed')

	make_fake_session s
	for n in 0 1 2; do
		make_fake_disk "trs$n" s "vol$n"
		write_files "$ROOT/sys/block/trs$n/trs" "state=failed: ${reasons[n]}" \
			"reason=${reasons[n]}"
	done
	make_fake_disk trs3 s healthy
	write_files "$CLIENT/ctl" 'last_error=no path is up'
	ln -sf /dev/full "$ROOT/sys/block/trs1/trs/remap_device"
	assert_output 6 '*trs0: this host was revoked*trsctl remap trs0*trs1: no path is up' \
		trsctl remap --all
	assert_attribute "$DISK0/remap_device" ''
	assert_attribute "$ROOT/sys/block/trs2/trs/remap_device" '?1'
	assert_attribute "$ROOT/sys/block/trs3/trs/remap_device" ''
	assert_output 2 '*usage*' trsctl remap
	assert_output 2 '*usage*' trsctl remap trs0 --all
}

test_data_loss_is_reported_until_it_is_acknowledged() {
	make_fake_session s
	make_fake_disk trs0 s vol
	make_fake_export vol
	write_files "$EXPORTS/vol" data_loss=1
	write_files "$DISK0" data_loss=1
	assert_output 3 '*Problem: /dev/trs0 may have lost*Problem: export vol may have lost*' \
		trsctl status
	assert_json '[.exports[0].data_loss, .sessions[0].disks[0].data_loss]' '[true,true]' status
	assert_output 0 \
		'*trs_client_disk_data_loss{*"/dev/trs0"} 1*trs_server_export_data_loss{export="vol"} 1*' \
		trsctl metrics
	assert_output 0 'trsctl: warning: vol may have lost*/dev/trs0' \
		trsctl map a vol --session s --path "$PATH0"
	assert_output 0 '' trsctl acknowledge vol
	assert_attribute "$EXPORTS/vol/data_loss" $'1\n0'
}

test_a_device_that_became_read_only_is_a_problem() {
	make_fake_session s
	make_fake_disk trs0 s vol
	make_fake_export vol
	write_files "$ROOT/sys/block/trs0" ro=1
	assert_output 0 '*' trsctl status
	write_files "$DISK0" 'reason=its device is read-only'
	write_files "$EXPORTS/vol" state=read-only
	assert_output 3 \
		'*Problem: /dev/trs0 is read-only: its device*Problem: export vol: *become read-only' \
		trsctl status
	assert_output 0 '*trs_server_export_up{export="vol"} 1*device_read_only{export="vol"} 1*' \
		trsctl metrics
}

test_status_advises_unmap_for_a_different_disk() {
	make_fake_session s
	make_fake_disk trs0 s vol
	write_files "$DISK0" state=failed: \
		"reason=export vol is a different disk: $OTHER_UUID, not $UUID"
	assert_output 3 '*trsctl unmap /dev/trs0 and map it again*' trsctl status
}

test_heartbeat_timeout_is_set_saved_and_restored() {
	local file=$ETC/maps.d/s.vol.conf timeout_ms

	make_fake_session s
	make_fake_disk trs0 s vol
	assert_json '.sessions[0].heartbeat_timeout_ms' 150 status
	assert_output 0 --heartbeat-timeout-ms list_completions 'trsctl set s --hea'
	for timeout_ms in 49 5001 1s; do
		assert_output 2 "*--heartbeat-timeout-ms: \"$timeout_ms\" is not an integer from 50 to 5000" \
			trsctl set s --heartbeat-timeout-ms "$timeout_ms"
	done
	assert_output 0 /dev/trs0 trsctl map a vol --session s --path "$PATH0" --heartbeat-timeout-ms 50
	assert_attribute "$CLIENT/s/heartbeat_timeout_ms" $'150\n50'
	write_files "$CLIENT/s" heartbeat_timeout_ms=50
	assert_output 0 /dev/trs0 trsctl map a vol --session s --path "$PATH0" --save
	assert_attribute "$file" '*heartbeat-timeout-ms = 50'
	assert_output 0 '' trsctl set s --heartbeat-timeout-ms 5000
	assert_attribute "$file" '*heartbeat-timeout-ms = 5000'

	make_fake_session s
	assert_output 3 '*has heartbeat-timeout-ms = 150, but * has 5000' trsctl status
	# The fake attribute keeps its old value too, so apply ends by reporting a difference.
	assert_output 5 '*has heartbeat-timeout-ms*' trsctl apply
	assert_attribute "$CLIENT/s/heartbeat_timeout_ms" $'150\n5000'

	sed -i /heartbeat/d "$file"
	write_files "$CLIENT/s" heartbeat_timeout_ms=5000
	assert_output 0 '' trsctl apply
	assert_attribute "$CLIENT/s/heartbeat_timeout_ms" $'5000\n150'
}

test_a_module_without_heartbeat_timeout_ms_only_causes_a_warning() {
	local warning='*warning: heartbeat-timeout-ms = 900 is not applied*'

	make_fake_session s
	make_fake_disk trs0 s vol
	write_map_config s.vol "path = $PATH0" "path = $PATH1"
	rm "$CLIENT/s/heartbeat_timeout_ms"
	assert_output 0 "$warning" trsctl set s --heartbeat-timeout-ms 900
	assert_attribute "$ETC/maps.d/s.vol.conf" '*heartbeat-timeout-ms = 900'
	assert_output 0 "$warning" timeout 10 trsctl apply --wait
	assert_json '[(.sessions[0] | has("heartbeat_timeout_ms")), .problems]' '[false,[]]' status
}

test_error_code_is_in_status_json_and_metrics() {
	local code

	make_fake_session s
	make_fake_disk trs0 s vol
	write_files "$DISK0" error_code=
	assert_json '.sessions[0].disks[0].error_code' '""' status
	assert_output 1 0 grep -c '^trs_client_disk_error_code{.*} 1$' < <(trsctl metrics)
	for code in cache_lost writer_revoked identity_changed capacity_reduced device_removed \
		protocol_error open_refused; do
		write_files "$DISK0" 'state=failed: x' reason=x "error_code=$code"
		assert_output 3 "*/dev/trs0*failed*error_code $code*" trsctl status
		assert_json '[.format, .sessions[0].disks[0].error_code]' "[1,\"$code\"]" status
		assert_output 0 "trs_client_disk_error_code{+([!{]),error_code=\"$code\"} 1" \
			grep '^trs_client_disk_error_code{.*} 1$' < <(trsctl metrics)
	done
}

test_error_code_takes_precedence_over_the_reason() {
	make_fake_session s
	make_fake_disk trs0 s vol
	write_files "$DISK0" state=failed: reason=x error_code=identity_changed
	assert_output 3 '*trsctl unmap /dev/trs0 and map it again*' trsctl status
	write_files "$DISK0" error_code=writer_revoked
	assert_output 6 '*only trsctl remap trs0 readmits it' trsctl remap --all
	assert_attribute "$DISK0/remap_device" ''
	write_files "$DISK0" error_code=cache_lost 'reason=this host was revoked, different disk'
	assert_output 3 '*then run trsctl remap /dev/trs0' trsctl status
	assert_output 0 '' trsctl remap --all
	assert_attribute "$DISK0/remap_device" '?1'
}

test_a_disk_timeout_is_set_saved_and_restored() {
	local file=$ETC/maps.d/s.vol.conf filter='[.sessions[0].disks[] | .no_path_timeout]'

	make_fake_session s
	make_fake_disk trs0 s vol
	make_fake_disk trs1 s other
	write_files "$DISK0" no_path_timeout=session
	write_map_config s.vol "path = $PATH0" "path = $PATH1"
	write_map_config s.other "path = $PATH0" "path = $PATH1"
	assert_output 2 '*"-2" is not an integer from -1 to 1000000 (seconds), or session' \
		trsctl set vol --disk-no-path-timeout -2
	assert_output 4 '*s is not a trs disk*' trsctl set s --disk-no-path-timeout 5
	assert_output 0 '' trsctl set vol --disk-no-path-timeout 1min
	assert_attribute "$DISK0/no_path_timeout" $'session\n60'
	assert_attribute "$CLIENT/s/no_path_timeout" -1
	assert_attribute "$file" '*disk-no-path-timeout = 60'
	assert_attribute "$ETC/maps.d/s.other.conf" '!(*timeout*)'

	write_files "$DISK0" no_path_timeout=60
	assert_output 0 '*/dev/trs0 *no_path_timeout 60*' trsctl status
	assert_json "$filter" '[60,-1]' status
	assert_output 0 '*trs_client_disk_no_path_timeout_seconds{*"/dev/trs0"} 60*' trsctl metrics
	assert_output 0 /dev/trs0 trsctl map a vol --session s --path "$PATH0" --save
	assert_attribute "$file" '*disk-no-path-timeout = 60*'

	write_files "$DISK0" no_path_timeout=5
	assert_output 3 '*/dev/trs0 has disk-no-path-timeout = 5, but * has 60' trsctl status
	assert_output 0 '' trsctl set trs0 --disk-no-path-timeout Session
	assert_attribute "$file" '!(*timeout*)'
	write_files "$DISK0" no_path_timeout=5
	assert_output 0 '' trsctl apply
	assert_attribute "$DISK0/no_path_timeout" $'5\nsession'

	echo "an older module has no attribute"
	assert_output 2 '*disk-no-path-timeout = 5 is not applied*' \
		trsctl set other --disk-no-path-timeout 5
}

test_shutdown_limits_the_timeout_of_each_disk() {
	local n timeouts=(session -1 31 30 0) expected=(session $'-1\n30' $'31\n30' 30 0)

	make_fake_session s
	for n in "${!timeouts[@]}"; do
		make_fake_disk "trs$n" s "vol$n"
		write_files "$ROOT/sys/block/trs$n/trs" "no_path_timeout=${timeouts[n]}"
	done
	assert_output 0 '' trsctl stop --prepare
	assert_attribute "$CLIENT/s/no_path_timeout" $'-1\n30'
	for n in "${!timeouts[@]}"; do
		assert_attribute "$ROOT/sys/block/trs$n/trs/no_path_timeout" "${expected[n]}"
	done
}

test_the_server_lists_lost_paths_and_away_writers() {
	make_fake_export vol
	write_files "$SERVER/s" dialect=native clt_hostname=db1 lost_path_count= lost_paths=
	make_fake_path "$SERVER/s/paths/$PATH0"
	assert_json '[(.server_sessions[0] | has("lost_path_count")), .problems]' '[false,[]]' status
	write_files "$SERVER/s" lost_path_count=0
	assert_output 0 '*trs_problems 0*trs_server_session_lost_paths{session="s"} 0*' trsctl metrics
	write_files "$SERVER/s" lost_path_count=2 "lost_paths=$PATH1"
	assert_output 3 "*1/3 up*lost*Problem: client db1 *lost 2 of its paths: ${PATH1//ip:/}, ..." \
		trsctl status
	assert_json '.server_sessions[0] | [.lost_path_count, .lost_paths]' "[2,[\"$PATH1\"]]" status
	assert_output 0 '*trs_problems 1*trs_server_session_lost_paths{session="s"} 2*' trsctl metrics
	rm -r "$SERVER/s"
	write_files "$EXPORTS/vol" "clients=$UUID db1 s rw away"
	assert_output 3 "*Problem: export vol: its writer db1 ($UUID) is away*" trsctl status
}
