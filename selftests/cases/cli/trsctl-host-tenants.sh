# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2154
# Cases of trsctl-host.sh: the counters and limits of exports.

# write_fake_counters DIRECTORY READS: 1 read in 50 is slower than every bound.
write_fake_counters() {
	local text

	printf -v text '%s %s\n' reads "$2" read_bytes $(($2 * 4096)) writes 0 write_bytes 0 \
		other_ops 0 errors 3 inflight 2 latency_le_16us 0 latency_le_32us $(($2 - $2 / 50)) \
		latency_le_4194304us $(($2 - $2 / 50)) latency_count "$2" latency_sum_ns $(($2 * 25000))
	write_files "$1" "totals=$text" "since_reset=$text"
}

# make_fake_tenant EXPORT READS [HOSTNAME]
make_fake_tenant() {
	make_fake_export "$1"
	write_files "$EXPORTS/$1" max_iops=0 max_bandwidth=0 throttled_requests=0
	write_files "$EXPORTS/$1/stats" reset_all=
	write_files "$EXPORTS/$1/stats/clients/1" "client=$UUID ${3-db1} s connected"
	write_fake_counters "$EXPORTS/$1/stats" "$2"
	write_fake_counters "$EXPORTS/$1/stats/clients/1" "$2"
}

test_stats_show_an_export_with_its_clients_and_histogram() {
	make_fake_tenant vol 100
	make_fake_tenant other 0
	assert_output 0 '*vol * 100 400K * 2 * 3 25us >4.2s*db1 (s) * 100 *connected*' \
		trsctl stats vol
	[[ $VALUE == *'<=32us'+( )98+( )98.0%*'>4.2s'+( )2+( )100.0% && $VALUE != *other* ]] ||
		fail "unexpected histogram or export: $VALUE"
	assert_json '[.exports[] | .name, .client_stats[0].since_reset.reads]' '["other",0,"vol",100]' \
		stats
	assert_output 0 '' trsctl stats vol --reset
	assert_attribute "$EXPORTS/vol/stats/reset_all" $'\n1'
	assert_attribute "$EXPORTS/other/stats/reset_all" ''
	assert_output 4 '*export missing does not exist*' trsctl stats missing
	assert_output 4 '*export .. does not exist*' trsctl stats ..
	make_fake_export old
	assert_output 1 '*trs_server has no counters for old*' trsctl stats old
}

test_top_sorts_exports_by_rate() {
	make_fake_tenant idle 100
	make_fake_tenant vol 100
	write_files "$EXPORTS/vol" max_iops=1000000000
	trsctl top --count 1 >"$SCRATCH/top" &
	sleep_seconds 0.5
	write_fake_counters "$EXPORTS/vol/stats" 149
	wait "$!"
	assert_attribute "$SCRATCH/top" 'EXPORT*vol +( )[1-4][0-9] * 25us <=32us * 0%*idle +( )0 * - *'
}

test_export_metrics_have_a_histogram() {
	local labels="export=\"vol\",host_id=\"$UUID\",hostname=\"a\\\"b\",session=\"s\"" line

	make_fake_tenant vol 100 'a"b'
	make_fake_tenant other 0
	write_files "$EXPORTS/vol" max_bandwidth=1048576
	trsctl metrics >"$SCRATCH/metrics"
	assert_output 0 '' "$PROMTOOL" check metrics <"$SCRATCH/metrics"
	for line in '# TYPE trs_server_export_latency_seconds histogram' \
		'trs_server_export_latency_seconds_bucket{export="vol",le="3.2e-05"} 98' \
		'trs_server_export_latency_seconds_bucket{export="vol",le="4.194304"} 98' \
		'trs_server_export_latency_seconds_bucket{export="vol",le="+Inf"} 100' \
		'trs_server_export_latency_seconds_sum{export="vol"} 0.002500000' \
		'trs_server_export_max_bandwidth_bytes{export="vol"} 1048576' \
		"trs_server_export_client_errors_total{$labels} 3" \
		"trs_server_export_client_latency_seconds_count{$labels} 100"; do
		grep -qxF "$line" "$SCRATCH/metrics" || fail "the metrics lack $line"
	done
}

test_status_of_one_export_omits_the_others_and_their_problems() {
	make_fake_tenant vol 1
	make_fake_tenant other 1
	write_files "$EXPORTS/other" data_loss=1
	write_files "$SERVER/s" sessname=s "host_id=$UUID"
	write_files "$SERVER/t" sessname=t "host_id=$UUID"
	make_fake_session a
	make_fake_session b
	make_fake_disk trs0 a vol
	make_fake_disk trs1 a other
	make_fake_disk trs2 b other
	write_map_config b.inactive 'server = storage'
	assert_json '[.exports[].name, .server_sessions[].name, .sessions[].disks[].device, .problems]' \
		'["vol","s","/dev/trs0",[]]' status vol
	assert_output 3 '*other may have lost*' trsctl status other
	assert_output 3 '*b.inactive.conf is saved but not active*' trsctl status inactive
	assert_output 4 '*missing is neither exported nor mapped*' trsctl status missing
}

test_status_reports_a_limit_that_an_older_client_cannot_isolate() {
	make_fake_tenant vol 1
	write_files "$EXPORTS/vol" max_iops=100
	write_files "$SERVER/s" sessname=s "host_id=$UUID"
	assert_json .problems '[]' status
	make_fake_tenant other 1
	assert_output 3 '*export vol: its limits can stall other disks of s*' trsctl status
	write_files "$SERVER/s" lost_path_count=0
	assert_json .problems '[]' status
}

test_limits_are_parsed_as_people_type_them() {
	local pair text

	make_fake_tenant vol 0
	for pair in 100M=104857600 '100 MB/s=104857600' 2GiB/s=2147483648 512kb=524288 1T=1099511627776; do
		: >"$EXPORTS/vol/max_bandwidth"
		assert_output 0 '' trsctl set vol --max-bandwidth "${pair%=*}"
		assert_attribute "$EXPORTS/vol/max_bandwidth" "${pair#*=}"
	done
	for text in 100 100Mb/s 1.5G -1 2T M 99999999999999999999 '10 0M'; do
		assert_output 2 '*max-bandwidth*from 4K to 1T*' trsctl set vol --max-bandwidth "$text"
	done
	assert_output 2 '*max-iops*up to 1000000000' trsctl set vol --max-iops 1000001k
}

test_set_saves_a_limit_and_removes_it() {
	make_fake_tenant vol 0
	write_export_config '# a comment' 'Max_IOPS = 1k'
	: >"$EXPORTS/vol/max_iops"
	assert_output 0 '' trsctl set vol --max-iops 500
	assert_attribute "$ETC/exports.d/vol.conf" $'*# a comment\nmax-iops = 500'
	assert_output 0 '' trsctl set vol --max-iops unlimited
	assert_attribute "$EXPORTS/vol/max_iops" $'500\n0'
	assert_attribute "$ETC/exports.d/vol.conf" '*# a comment'
	assert_output 4 '*export missing does not exist*' trsctl set missing --max-iops 1
	make_fake_export old
	assert_output 1 '*trs_server has no "max_iops" attribute*' trsctl set old --max-iops 1
}
