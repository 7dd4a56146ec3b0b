#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# list_exports and trsctl list.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "$LIB/trsctl.sh"
# shellcheck source=selftests/lib/trsctl-guest.sh
. "$LIB/trsctl-guest.sh"
# shellcheck source=selftests/lib/tls.sh
. "$LIB/tls.sh"
# shellcheck source=selftests/lib/rnbd.sh
. "$LIB/rnbd.sh"

LIST=$CLIENT/ctl/list_exports

# read_exports OPTION...: sets EXPORT_LINES and NAMES.
read_exports() {
	local fd

	load_module trs_client
	exec {fd}<>"$LIST"
	echo "$*" >&"$fd" || { get_last_error "$LIST"; fail "listing with '$*' failed: $VALUE"; }
	mapfile -t -u "$fd" EXPORT_LINES
	exec {fd}>&-
	NAMES=${EXPORT_LINES[*]%% *}
}

# assert_listed NAMES OPTION...
assert_listed() {
	read_exports "${@:2}"
	[[ $NAMES == "$1" ]] || fail "'${*:2}' lists '$NAMES', expected '$1'"
}

test_only_admitted_exports_are_listed() {
	run_on_both add_key k $TLS_SECRET
	run_on_server "add_export vol tcp=1; add_export secret allow=key:k tcp=1
		add_export far allow=ip:${CLIENT_IP4[1]} tcp=1; add_export rdma tcp=0
		add_export other allow=ip:203.0.113.0/24 tcp=1"
	assert_listed vol "path=$TCP_PATH0"
	assert_listed 'vol secret' "path=$TCP_PATH0" key=k
	assert_listed 'vol far' "path=$TCP_PATH0" "path=$TCP_PATH1"
	[[ $TRANSPORT == tcp ]] || assert_listed 'vol rdma' "path=$PATH0"
	run_on_server write_attribute "$EXPORTS/vol/deny" any
	assert_write_fails EACCES admit "$LIST" "path=$TCP_PATH0"
	assert_write_fails EINVAL 'option path' "$LIST" key=k
	assert_write_fails EINVAL sessname "$LIST" sessname=s "path=$TCP_PATH0"
}

assert_only_session() {
	local sessions=("$1"/!(ctl))

	[[ ${sessions[*]##*/} == "$2" ]] || fail "$1 has the sessions ${sessions[*]##*/}"
}

test_trsctl_lists_beside_a_running_session() {
	set_up_hosts
	run_on_server 'add_export vol; add_export image access_mode=ro; add_export cluster shared=1'
	map_export vol
	start_load
	compute_uuid vol
	assert_output 0 "NAME*cluster *shared *no*image *ro *no*vol *64M $UUID rw *yes" \
		trsctl list storage
	assert_json '.exports[2]' \
		"{\"name\":\"vol\",\"size\":$((64 << 20)),\"uuid\":\"$UUID\",\"access_mode\":\"rw\",\"has_writer\":true}" \
		list storage --transport "$TRANSPORT"
	assert_only_session "$CLIENT" s
	run_on_server "shopt -s nullglob; is_alone() { set -- $SERVER/temporary-*; ((!\$#)); }
		wait_until 2 is_alone"
	stop_load
	assert_no_path_failure "$P0" "$P1"
}

test_an_export_with_tls_is_listed_only_over_tls() {
	[[ $LAB_KERNEL != 6.1 ]] || skip_case "Linux 6.1 has no TLS handshake service"
	start_tlshd both
	export_with_key
	run_on_server add_export private allow=key:k tls=1
	assert_output 0 $'NAME*\nvol *' trsctl list "${SERVER_IP4[0]}" --key k --transport tcp
	[[ $VALUE != *private* ]]
	assert_output 0 'NAME*private *vol *' trsctl list "${SERVER_IP4[0]}" --key k --tls
}

test_each_open_file_has_its_own_list() {
	local first second

	run_on_server "add_export vol allow=ip:${CLIENT_IP4[0]}; add_export far allow=ip:${CLIENT_IP4[1]}"
	load_module trs_client
	exec {first}<>"$LIST" {second}<>"$LIST"
	echo "path=$PATH0" >&"$first"
	echo "path=$PATH1" >&"$second"
	assert_output 0 'vol * rw 0' cat <&"$first"
	assert_output 0 'far * rw 0' cat <&"$second"
	assert_output 1 '*No data available' cat "$LIST"
}

test_an_rnbd_server_is_refused() {
	[[ $LAB_KERNEL == 6.12 ]] || skip_case "needs mainline RNBD"
	start_rnbd_server
	assert_output 1 '*cannot list its exports: it is an RNBD server' trsctl list "${SERVER_IP4[0]}"
}

test_1000_exports() {
	[[ $LAB_KERNEL != debug ]] || skip_case "too slow on the debug kernel"
	run_on_server "load_module trs_server; truncate -s 1M $SCRATCH/image-{1..1000}
		add_cleanup 'rm $SCRATCH/image-*'
		for n in {1..1000}; do
			echo name=vm-\$n device=$SCRATCH/image-\$n access_mode=ro tcp=1 allow=any \
				>$SERVER/ctl/add_export
		done"
	load_module trs_client
	assert_duration 15 "the list" read_exports "path=$PATH0"
	[[ $NAMES == "$(echo vm-{1..1000})" ]] || fail "${#EXPORT_LINES[@]} lines: $NAMES"
	assert_json '.exports | [length, .[999].name]' '[1000,"vm-1000"]' list "${SERVER_IP4[0]}"
}

run_tests
