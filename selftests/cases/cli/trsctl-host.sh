#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# trsctl with no driver: regular files simulate sysfs.
# Usage: selftests/cases/cli/trsctl-host.sh TRSCTL-DIRECTORY PROMTOOL

TOP=$(realpath "${0%/*}/../../..")
PATH=$(realpath "$1"):$PATH:/usr/sbin:/sbin PROMTOOL=$2
SCRATCH=$(mktemp -d)
trap 'rm -rf "$SCRATCH"' EXIT
# shellcheck source=selftests/lib/checks.sh
. "$TOP/selftests/lib/checks.sh"
# shellcheck source=selftests/lib/tap.sh
. "$TOP/selftests/lib/tap.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "$TOP/selftests/lib/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-fixtures.sh
. "$TOP/selftests/lib/trsctl-fixtures.sh"
# shellcheck source=selftests/cases/cli/trsctl-host-state.sh
. "$TOP/selftests/cases/cli/trsctl-host-state.sh"
# shellcheck source=selftests/cases/cli/trsctl-host-access.sh
. "$TOP/selftests/cases/cli/trsctl-host-access.sh"
# shellcheck source=selftests/cases/cli/trsctl-host-tcp.sh
. "$TOP/selftests/cases/cli/trsctl-host-tcp.sh"
# shellcheck source=selftests/cases/cli/trsctl-host-alerts.sh
. "$TOP/selftests/cases/cli/trsctl-host-alerts.sh"
# shellcheck source=selftests/cases/cli/trsctl-host-tenants.sh
. "$TOP/selftests/cases/cli/trsctl-host-tenants.sh"

test_help_manual_and_completion_agree() {
	local command option commands

	mkdir -p "$ROOT/usr/libexec/trs/selftests"
	ln -s "$TOP/selftests/check-hardware" "$ROOT/usr/libexec/trs/selftests"
	commands=$(list_completions 'trsctl ')
	assert_true "$(wc -w <<<"$commands") == 29" 'the number of commands'
	for command in $commands; do
		assert_output 0 "Usage: trsctl $command*" trsctl "$command" --help
		grep -qE "^\.B[IR]? \"?$command\b" "$TOP/cli/trsctl.8" ||
			fail "undocumented: $command"
		for option in $(list_completions "trsctl $command --"); do
			grep -qF -- "${option//-/\\-}" "$TOP/cli/trsctl.8" ||
				fail "undocumented: $option"
		done
	done
	assert_output 0 "trsctl $(<"$TOP/VERSION")" trsctl --version
}

# shellcheck disable=SC2016
test_completion_offers_names_as_text() {
	make_fake_session s
	make_fake_export '$(id)'
	assert_output 0 '--save --session' list_completions 'trsctl map a b --s'
	assert_output 0 192.0.2.2@192.0.2.1 list_completions 'trsctl path remove s 192'
	assert_output 0 '\\$\\(id\\)' list_completions 'trsctl unexport '
}

test_invalid_arguments_are_reported() {
	assert_output 2 '*unknown command "mop"*' trsctl mop
	assert_output 2 '*usage: trsctl map SERVER EXPORT*' trsctl map server
	assert_output 2 '*has no option --sav3*' trsctl map a b --sav3
	assert_output 2 '*--port requires a value*' trsctl map a b --port
	assert_output 2 '*"65536" is not an integer from 1 to 65535*' \
		trsctl map a b --port 65536
	assert_output 2 '*access-mode is specified twice*' trsctl map a b --read-only --access-mode rw
	assert_output 2 '*"192.0.2.0/33" is not*' trsctl export v /dev/null --allow 192.0.2.0/33
	assert_output 2 '*invalid export name "v allow=any"*' trsctl export 'v allow=any' /dev/null
	assert_output 2 '*invalid export name "../v"*' trsctl unexport ../v --forget
	assert_output 2 '*invalid export name "a?b"*' trsctl map server $'a\eb'
	assert_output 4 '*/dev/null is not a block device*' trsctl export v /dev/null
	assert_output 4 '*export v does not exist' trsctl allow v any
	assert_output 4 '*session s does not exist*' trsctl policy s
	assert_output 4 '*not a trs disk*' trsctl unmap /dev/null
	assert_output 1 '*module trs_client is not installed*' trsctl map a b --path 192.0.2.1
	assert_output 1 '*cannot write to standard output*' eval 'trsctl metrics >/dev/full'
	file_is_absent "$ETC"
}

test_a_driver_error_is_reported_from_last_error() {
	make_fake_session s
	write_files "$CLIENT/ctl" 'last_error=vol has a writer: db1'
	ln -sf /dev/full "$CLIENT/ctl/map_device"
	assert_output 1 'trsctl: vol has a writer: db1' \
		trsctl map a vol --session s --path "$PATH0" --save
	file_is_absent "$ETC/maps.d"
}

test_the_host_id_is_made_once() {
	write_files "$CLIENT/ctl" map_device=
	assert_output 0 '*' trsctl status
	file_is_absent "$ETC/host-id"
	trsctl map a vol --path 192.0.2.1 2>/dev/null || true
	trsctl map b vol --path 192.0.2.1 2>/dev/null || true
	assert_attribute "$ETC/host-id" '????????-????-4???-????-????????????'
	assert_output 0 2 grep -c "host_id=$VALUE " "$CLIENT/ctl/map_device"
	: >"$ETC/host-id"
	assert_output 2 '*/host-id:1: expected exactly one UUID*' trsctl map a vol --path 192.0.2.1
}

test_equivalent_configuration_syntax_is_normalized() {
	local text clean

	write_files "$CLIENT/ctl" map_device=
	write_files "$ETC" "host-id=$UUID"
	mkdir "$ETC/maps.d"
	clean="sessname=s device_path=vol access_mode=ro host_disk=1 uuid=$UUID dest_port=99"
	clean+=" host_id=$UUID path=$PATH0 path=ip:fd00::1"
	for text in \
		"version = 1\naccess-mode = ro\nhost-disk = yes\nuuid = $UUID\nport = 99\npath = $PATH0\npath = fd00::1\n" \
		"\xef\xbb\xbf# mine\r\n\r\n  Read_Only=\xc2\xa0TRUE \r\n\tHOST DISK : On\r\nUUID = '${UUID^^}'\r\nport = \"099\" # why\r\n  Path = 192.0.2.2 @ IP:192.0.2.1 ; first\r\npath=FD00:0::1" \
		"read-only=1\rhost-disk=1\ruuid=$UUID\rport=99\rport=99\rpath=192.0.2.2@192.0.2.1\rpath=fd00::1\r" \
		"read-only=1\nhost-disk=1\nuuid=$UUID\nport=99\npath=192.0.2.2@192.0.2.1, [fd00::1]" \
		"read-only=1\nhost-disk=1\nuuid=$UUID\nport=99\npath=\"$PATH0\", \"fd00::1\""; do
		printf %b "$text" >"$ETC/maps.d/s.vol.conf"
		: >"$CLIENT/ctl/map_device"
		trsctl apply 2>/dev/null || true
		assert_attribute "$CLIENT/ctl/map_device" "$clean"
	done
}

test_units_brackets_and_quoted_lists_are_accepted() {
	local value

	make_fake_session s
	for value in 60s=60 '2 min=120' 1h=3600; do
		write_files "$CLIENT/s" no_path_timeout=-1
		assert_output 0 '' trsctl set s --no-path-timeout "${value%=*}"
		assert_attribute "$CLIENT/s/no_path_timeout" "-1?${value#*=}"
	done
	for value in 60ms '60 1' -1s 9999999999999999h; do
		assert_output 2 '*not an integer from -1 to 1000000 (seconds)' \
			trsctl set s --no-path-timeout "$value"
	done
	write_export_config 'allow = "192.0.2.1", "[fd00::]/64"'
	assert_output 4 '*rules are: ip:192.0.2.1/32 ip:fd00::/64' trsctl deny vol any
	make_fake_session s
	make_fake_disk trs0 s vol
	assert_output 0 /dev/trs0 \
		trsctl map '"a", "[fd00::1]"' vol --session s --path '[fe80::1%lo]' --save
	assert_attribute "$ETC/maps.d/s.vol.conf" '*server = a,fd00::1*path = ip:fe80::1%lo*'
}

test_a_comma_in_a_path_needs_a_local_source() {
	write_map_config s.vol 'path = 203.0.113.77, 198.51.100.1'
	assert_output 2 '*s.vol.conf:1: *203.0.113.77 is not a local address*' trsctl apply --check
	# The address may be assigned later in the boot.
	assert_output 124 '*not a local address*' timeout 0.5 trsctl apply --wait
	write_map_config s.vol 'path = 127.0.0.1, 198.51.100.1' 'path = gid:fe80::2,gid:fe80::1'
	assert_output 2 '*s.vol.conf:2: *gid:fe80::2 is not a local address*' trsctl apply --check
	write_files "$ROOT/sys/class/infiniband/r0/ports/1/gids" \
		0=fe80:0000:0000:0000:0000:0000:0000:0002
	assert_output 0 '' trsctl apply --check
}

test_apply_waits_only_for_its_own_children() {
	assert_output 0 '' timeout 5 bash -c 'trsctl apply --check 2> >(cat >&2); true'
	assert_output 0 '' timeout 5 bash -c '(exit 9) & exec trsctl apply'
	write_export_config 'unknown = 1'
	assert_output 2 '*unknown option*' env --ignore-signal=CHLD trsctl apply
}

test_a_held_lock_times_out() {
	local lock_fd

	write_export_config
	exec {lock_fd}>"$ROOT/run/trsctl.lock"
	flock "$lock_fd"
	assert_output 1 '*still locked by another process after 30 s' \
		timeout 40 trsctl allow vol any
}

test_a_configuration_error_names_its_line() {
	local line

	for line in 'alow = any|unknown option "alow"' 'allow any|expected OPTION = VALUE' \
		'allow = 192.0.2|allow: "192.0.2" is not' 'allow =|allow: "" is not' \
		'allow = ａny|*not printable ASCII' \
		'rnbd = perhaps|*not yes or no' '[vol]|?sections? are not supported' 'version = 2|*only supported format' \
		'device = /dev/sda|device is specified twice' \
		"#$(printf %5000s x)|line length 5001 exceeds the maximum of 4096"; do
		write_export_config '' "${line%|*}"
		assert_output 2 "*/exports.d/vol.conf:6: ${line#*|}*" trsctl apply --check
	done
	assert_output 3 '*Problem: *vol.conf:6: *' trsctl status
	assert_output 2 '*vol.conf:6: *' timeout 10 trsctl apply --wait
	echo 'device = /dev/sda' >"$ETC/exports.d/vol.conf"
	assert_output 2 '*vol.conf: missing required option uuid' trsctl apply --check
	echo 'device = /dev/sda' | iconv -t UTF-16 >"$ETC/exports.d/vol.conf"
	assert_output 2 '*save it as UTF-8' trsctl apply --check
	mv "$ETC/exports.d/vol.conf"{,.bak}
	assert_output 0 '' trsctl apply --check
}

test_rule_changes_are_saved_and_keep_comments() {
	make_fake_export vol
	write_export_config '# rack 1' 'Allow=192.0.2.9/24, fd00::/64' 'allow = gid:fe80::1 # db'
	assert_output 0 '' trsctl allow vol 198.51.100.7
	assert_attribute "$EXPORTS/vol/allow" $'ip:192.0.2.0/24\nip:198.51.100.7/32'
	assert_output 4 '*has no rule any*' trsctl deny vol 192.0.2.0/24 any
	assert_attribute "$EXPORTS/vol/deny" ''
	assert_output 0 '' trsctl deny vol 192.0.2.0/24
	assert_attribute "$EXPORTS/vol/deny" $'\nip:192.0.2.0/24'
	assert_attribute "$ETC/exports.d/vol.conf" \
		$'*none\n# rack 1\nallow = gid:fe80::1 # db\nallow = ip:198.51.100.7/32\nallow = ip:fd00::/64'
}

test_concurrent_changes_are_all_saved() {
	local n

	write_export_config
	for n in {1..20}; do trsctl allow vol "192.0.2.$n" & done
	wait
	assert_output 0 20 grep -c '^allow' "$ETC/exports.d/vol.conf"
}

test_a_name_must_be_unambiguous() {
	make_fake_session a
	make_fake_session b
	make_fake_disk trs0 a vol
	make_fake_disk trs1 b vol
	assert_output 2 '*vol is ambiguous: it matches a/vol and b/vol' trsctl unmap vol --force
	assert_output 0 '' trsctl unmap b/vol
	assert_attribute "$ROOT/sys/block/trs0/trs/unmap_device" ''
	assert_attribute "$ROOT/sys/block/trs1/trs/unmap_device" $'\nnormal'
	make_fake_export vol
	echo "${UUID/f/e} db1 t rw away" >>"$EXPORTS/vol/clients"
	assert_output 2 '*multiple writers are named db1*' trsctl revoke vol db1
	assert_attribute "$EXPORTS/vol/revoke" ''
}

test_a_map_inherits_its_configuration() {
	local file=$ETC/maps.d/s.vol.conf before

	write_files "$CLIENT/ctl" map_device=
	write_map_config s.vol 'server = a' "uuid = $UUID" 'read-only = yes' 'host-disk = yes' \
		'queues = 2' 'policy = rr' 'no-path-timeout = 9' "path = $PATH0" "path = $PATH1"
	before=$(<"$file")
	assert_output 1 '*unmapped immediately*' trsctl map a vol --session s
	assert_attribute "$CLIENT/ctl/map_device" \
		"*access_mode=ro host_disk=1 *nr_queues=2 *path=$PATH0 path=$PATH1"
	assert_output 7 '*no RDMA port*' trsctl map b vol --session s --transport rdma

	make_fake_session s
	make_fake_disk trs0 s vol
	write_files "$CLIENT/s" nr_queues=2 'mpath_policy=round-robin (RR: 0)' no_path_timeout=9
	write_files "$ROOT/sys/block/trs0/trs" access_mode=ro host_disk=1
	assert_output 0 /dev/trs0 trsctl map a vol --session s --save
	assert_attribute "$file" "$before"

	make_fake_disk trs0 s vol
	assert_output 2 '*"perhaps" is not yes or no' trsctl map a vol --host-disk=perhaps
	assert_output 0 /dev/trs0 \
		trsctl map a vol --session s --save --access-mode rw --host-disk=no
	assert_attribute "$file" '*queues = 2*host-disk = no?access-mode = rw'
	[[ $VALUE != *yes* ]]
}

test_a_device_path_may_have_slashes() {
	local file=$ETC/maps.d/s.%2Fdev%2Fvg%2Fa%252F.conf path=/dev/vg/a%2F

	make_fake_session s
	make_fake_disk trs0 s "$path"
	assert_output 0 /dev/trs0 trsctl map a "$path" --session s --path "$PATH0" --save
	file_exists "$file"
	assert_json '[.sessions[0].disks[0].saved, .problems]' '[true,[]]' status
	assert_output 4 '*not a trs disk*' trsctl remap a%2F
	assert_output 0 '' trsctl remap "$path"
	rm -r "$ROOT/sys/block/trs0"
	assert_output 1 '*unmapped immediately*' trsctl apply
	assert_attribute "$CLIENT/ctl/map_device" "*device_path=$path *"
	assert_output 0 '' trsctl unmap "s/$path" --forget
	file_is_absent "$file"
	write_map_config s.vg%2fvol 'server = a'
	assert_output 2 '*name must be*%2F for /*' trsctl apply --check
	assert_output 2 '*invalid export name "vg/vol"*' trsctl export vg/vol /dev/null
}

test_a_map_configured_without_paths_gains_none() {
	local file=$ETC/maps.d/s.vol.conf lines=('server = gid:fe80::1' "uuid = $UUID")

	make_fake_session s
	make_fake_disk trs0 s vol
	make_fake_disk trs1 s other
	write_map_config s.vol "${lines[@]}"
	assert_output 0 /dev/trs0 trsctl map gid:fe80::1 vol --session s --save
	assert_output 0 /dev/trs1 trsctl map gid:fe80::1 other --session s --save
	assert_output 0 '' trsctl path add s 192.0.2.3@192.0.2.1
	assert_output 0 '' trsctl path remove s "$PATH1"
	assert_attribute "$file" "${lines[0]}?${lines[1]}"
	assert_attribute "$ETC/maps.d/s.other.conf" "*path = $PATH0*"
	assert_output 0 /dev/trs0 trsctl map a vol --session s --path "$PATH0" --save
	assert_attribute "$file" "*path = $PATH0*"
}

# Without RDMA the case can only verify that the probe starts.
test_a_bare_destination_is_probed_from_each_port() {
	make_fake_session s
	assert_output 7 '*no RDMA port*' trsctl path add s 192.0.2.1 --transport rdma
	assert_output 2 '*is not one path*' trsctl path add s fd00:::1
	assert_output 0 '' trsctl path add s 127.0.0.1,192.0.2.1 gid:fe80::1
	assert_attribute "$CLIENT/s/add_path" $'\nip:127.0.0.1@ip:192.0.2.1\ngid:fe80::1'
}

# No disk appears here after a map, which trsctl reports as EIO.
test_apply_retries_an_io_error_but_not_a_failed_disk() {
	make_fake_session s
	write_map_config s.vol "path = $PATH0"
	assert_output 124 '*unmapped immediately*' timeout 1 trsctl apply --wait
	make_fake_disk trs0 s vol
	write_files "$ROOT/sys/block/trs0/trs" 'state=failed: writes were lost'
	assert_output 1 '*trs0 is mapped but failed*' timeout 10 trsctl apply --wait
}

test_secrets_stay_private() {
	local secret

	umask 0
	assert_output 0 '' trsctl key new db
	assert_output 0 '700?600' stat -c %a "$ETC/keys" "$ETC/keys/db.conf"
	secret=$(trsctl key show db)
	assert_true "${#secret} == 64" 'the length of a secret'
	assert_output 5 '*already exists with a different secret*' trsctl key new db
	assert_output 0 '' trsctl key import copy <<<"${secret^^}"$'\r'
	assert_output 0 "$secret" trsctl key show copy
	assert_output 2 'trsctl: secret: the value is not 16 to 64 bytes*' \
		trsctl key import short <<<abcd
	assert_output 0 'copy?db' trsctl key list
	write_export_config 'allow = key:db'
	assert_output 5 '*vol.conf refers to the key (allow = key:db)' trsctl key remove db
	assert_output 0 '' trsctl key remove copy
	assert_output 0 db trsctl keys list
	chmod 644 "$ETC/keys/db.conf"
	assert_output 6 '*has mode 0644*expected 0600' trsctl key show db
}

test_status_lists_problems() {
	make_fake_session s
	make_fake_disk trs0 s vol
	make_fake_export vol
	assert_output 0 \
		'*vol*export*db1*writer*s *2/2 up*native*r0/1, 25us*/dev/trs0*vol, 1G, rw*' \
		trsctl status
	write_files "$CLIENT/s/paths/$PATH1" state=disconnected health=down \
		'last_error=no activity for 1000 ms'
	write_files "$ROOT/sys/block/trs0/trs" 'state=failed: writes were lost' \
		'reason=writes were lost'
	write_files "$EXPORTS/vol" state=removed
	write_files "$ETC/maps.d" 's.other.conf=server = a'
	assert_output 3 \
		'*1/2 up*198.51.100.1 is down: no activity for 1000 ms*lost*trsctl remap /dev/trs0*was removed*s.other.conf is saved but not active*' \
		trsctl status
	assert_json '[.sessions[0].dialect, .sessions[0].disks[0].state, (.problems | length)]' \
		'["native","failed",4]' status
}

test_stats_and_top() {
	make_fake_session s
	assert_json \
		'.paths[0] | [.reads, .write_bytes, .inflight, .failovers, .reconnect_failures, .errors]' \
		'[1,8192,3,4,6,7]' stats s
	assert_output 0 '*192.0.2.2@192.0.2.1 * 1 * 4K * 2 * 8K *' trsctl stats
	assert_output 0 '' trsctl stats s --reset
	assert_attribute "$CLIENT/s/paths/$PATH1/stats/reset_all" $'\n1'
	assert_output 0 '*192.0.2.1 * ok * 0 * 0B * 3 * 25us*' trsctl top --count 1
}

test_strings_from_a_peer_are_escaped() {
	local name='a"b\c}'

	make_fake_session "$name"
	make_fake_session t
	make_fake_disk trs0 "$name" "$name"
	make_fake_export "$name" $'\e[2J\xff"'
	write_files "$SERVER/$name" dialect=rtrs $'clt_hostname=x"\n\xc3'
	make_fake_path "$SERVER/$name/paths/$PATH0"
	trsctl metrics >"$SCRATCH/metrics"
	assert_output 0 '' "$PROMTOOL" check metrics <"$SCRATCH/metrics"
	grep -qxF \
		"trs_client_path_read_bytes_total{session=\"a\\\"b\\\\c}\",path=\"$PATH0\"} 9007199254740991" \
		"$SCRATCH/metrics"
	assert_attribute "$SCRATCH/metrics" '*TYPE trs_server_path_new_count_total counter*'
	assert_attribute "$SCRATCH/metrics" '*TYPE trs_client_path_inflight gauge*'
	assert_json '[.exports[0].name, .exports[0].clients[0].hostname]' '["a\"b\\c}","?[2J?\""]' \
		status
	assert_output 0 '+([[:print:]]|'$'\n'')' trsctl status
}

test_a_pass_counts_only_for_the_installed_build() {
	assert_json '.selftests[0].result' '"none"' status
	make_fake_modules "$KERNEL" A
	mkdir -p "$ROOT/var/lib/trs/selftest"
	printf '%s\n' '[selftest]' result=pass "kernel=$KERNEL" "version=$(<"$TOP/VERSION")" \
		srcversion=Atransport,Aclient,Aserver,Ardma,Atcp time=1800000000 where=vm \
		'detail=5 cases' >"$ROOT/var/lib/trs/selftest/$KERNEL"
	assert_output 0 "*Selftest on $KERNEL: pass, *in a VM: 5 cases" trsctl status
	assert_output 0 '*result="pass"} 1*' trsctl metrics
	trsctl metrics | "$PROMTOOL" check metrics
	write_files "$ROOT/sys/module/trs_client" srcversion=Zclient
	assert_output 0 '*pass, *another build is loaded*' trsctl status
	sed -i s/=pass/=fail/ "$ROOT/var/lib/trs/selftest/$KERNEL"
	assert_output 3 '*Problem: the selftest failed*' trsctl status
	sed -i s/=fail/=pass/ "$ROOT/var/lib/trs/selftest/$KERNEL"
	make_fake_modules "$KERNEL" B
	assert_output 0 '*: not run for the installed modules' trsctl status
	assert_output 0 '*result="pass"} 0*result="stale"} 1*' trsctl metrics
}

test_a_result_from_before_trs_rdma_is_readable() {
	make_fake_modules "$KERNEL" A
	mkdir -p "$ROOT/var/lib/trs/selftest"
	printf '%s\n' '[selftest]' format=1 result=pass "kernel=$KERNEL" \
		"version=$(<"$TOP/VERSION")" srcversion=Atransport,Aclient,Aserver \
		>"$ROOT/var/lib/trs/selftest/$KERNEL"
	assert_json '.selftests[0].result' '"stale"' status
	rm "$ROOT/lib/modules/$KERNEL/kernel"/trs_{rdma,tcp}.ko
	depmod -b "$ROOT" "$KERNEL" 2>/dev/null
	assert_json '.selftests[0].result' '"pass"' status
	write_files "$ROOT/sys/module/trs_server" srcversion=Zserver
	assert_json '.selftests[0].other_build_loaded' true status
}

test_doctor_unloads_the_modules_in_dependency_order() {
	local name

	make_fake_modules "$KERNEL" A
	for name in transport rdma tcp client server; do
		write_files "$ROOT/sys/module/trs_$name" version=0.0.1 srcversion=Z
	done
	assert_output 3 '*rmmod trs_server trs_client trs_tcp trs_rdma trs_transport &&*' trsctl doctor
}

# shellcheck disable=SC2016
test_selftest_starts_the_runner() {
	assert_output 4 '*package trs-selftests*' trsctl selftest
	assert_output 4 '*package trs-selftests*' trsctl check-hardware --describe
	write_files "$ROOT/usr/libexec/trs" $'selftest=#!/bin/sh\necho "$*"; exit 9'
	chmod +x "$ROOT/usr/libexec/trs/selftest"
	assert_output 9 '--kernel 6.1 --vm' trsctl selftest --vm --kernel 6.1
}

test_doctor_checks_every_kernel() {
	make_fake_modules "$KERNEL" A
	mkdir -p "$ROOT"/lib/modules/{1.0/kernel,2.0/{kernel,build},3.0/build}
	write_files "$ROOT/sys/module/trs_client" version=0.0.1 srcversion=Z
	assert_output 3 \
		"ok *kernel $KERNEL has*FAULT*1.0 has no trs modules*linux-headers-1.0*FAULT*2.0 has no trs modules*Run: dkms install*" \
		trsctl doctor
	[[ $VALUE == *'not the installed build: trs_client 0.0.1'* && $VALUE != *'kernel 3.0'* ]]
}

test_doctor_reports_a_gid_as_unchecked() {
	local path=gid:fe80::2@gid:fe80::1

	assert_output '[03]' '*note   gid:fe80::1 is unchecked*' trsctl doctor gid:fe80::1
	write_map_config s.vol "path = $path" 'path = gid:fe80::3'
	assert_output '[03]' "*note   $path is unchecked*note   gid:fe80::3 is unchecked*" \
		trsctl doctor
	write_files "$CLIENT/s/paths/$path" state=disconnected
	assert_output 3 "*FAULT  $path is not connected*" trsctl doctor
}

test_doctor_checks_secure_boot() {
	local efi=$ROOT/sys/firmware/efi module=$ROOT/lib/modules/$KERNEL/kernel/trs_transport.ko
	local size

	make_fake_modules "$KERNEL" A
	mkdir -p "$efi"/{efivars,mok-variables}
	printf '\6\0\0\0\1' >"$efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
	assert_output 3 '*FAULT*unsigned modules*' trsctl doctor
	cd "$SCRATCH" || exit
	openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key -out cert 2>/dev/null
	openssl cms -sign -binary -nocerts -noattr -outform DER -signer cert -inkey key \
		-in "$module" -out signature
	size=$(stat -c %s signature)
	printf -v size '\\x%02x' $((size >> 8)) $((size & 255))
	{ cat signature; printf '\0\0\2\0\0\0\0\0\0\0%b~Module signature appended~\n' "$size"; } \
		>>"$module"
	assert_output 3 '*FAULT*is not enrolled*mokutil --import*' trsctl doctor
	openssl x509 -in cert -outform DER -out "$efi/mok-variables/MokListRT"
	assert_output '[03]' "*ok *modules for $KERNEL is enrolled*" trsctl doctor
}

test_mirror_rejects_invalid_arguments() {
	assert_output 2 '*invalid action*' trsctl mirror make db
	assert_output 2 '*usage: trsctl mirror create*' trsctl mirror create db a/vol
	assert_output 2 '*usage: trsctl mirror grow*' trsctl mirror grow
	assert_output 2 '*invalid mirror name*' trsctl mirror create ../db a/vol b/vol
	assert_output 2 '*"b" is not SERVER/EXPORT' trsctl mirror create db a/vol b
	assert_output 2 '*specified twice' trsctl mirror create db a/vol a/vol
	assert_output 2 '*2 or 3 different legs, not 1' trsctl mirror start db a/vol
	assert_output 2 '*--size requires --source' trsctl mirror create db a/vol b/vol --size 1G
	assert_output 2 '*no option --source' trsctl mirror stop db --source a/vol
	assert_output 4 '*c/vol is not a leg*' trsctl mirror create db a/vol b/vol --source c/vol
	assert_output 4 '*db does not exist*' trsctl mirror start db
}

test_a_saved_mirror_is_validated_and_reported() {
	mkdir -p "$ETC/mirrors.d"
	printf 'Leg = "a/vol"\r\nleg=[fd00::1], b/vol  # the second\r\n' >"$ETC/mirrors.d/db.conf"
	assert_output 0 '' trsctl apply --check
	assert_json '.mirrors[] | [.state, .legs[].leg]' '["stopped","a/vol","fd00::1,b/vol"]' status
	assert_output 3 '*Problem: mirror db is stopped*trs-mirrors.service*' trsctl status
	echo 'host-disk = yes' >>"$ETC/mirrors.d/db.conf"
	assert_output 5 '*db1 and db conflict*' trsctl mirror create db1 b/vol c/vol
	trsctl key new old
	trsctl key new new
	echo 'key = old' >>"$ETC/mirrors.d/db.conf"
	assert_output 5 '*db.conf*' trsctl key remove old
	trsctl key rotate old new
	assert_attribute "$ETC/mirrors.d/db.conf" '*# the second*key = new*'
	echo 'leg = a/vol' >"$ETC/mirrors.d/db.conf"
	assert_output 2 '*db.conf: a mirror has 2 or 3 different legs*' trsctl apply --check
	assert_output 3 '*Problem: *db.conf: a mirror has 2 or 3*' trsctl status
}

test_the_units_are_valid() {
	mkdir "$ROOT/units"
	cp "$TOP"/packaging/systemd/trs-{exports,maps,mirrors,stop,stop-prepare}.service "$ROOT/units"
	cp "$TOP"/packaging/initramfs/trs-initramfs.* "$ROOT/units"
	sed -i "s|/usr/sbin/trsctl|$(command -v trsctl)|" "$ROOT"/units/*
	assert_output 0 '' systemd-analyze verify --man=no --recursive-errors=no "$ROOT"/units/*
}

clean_up_case
run_cases
