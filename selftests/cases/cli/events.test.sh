#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Events on both ends, trsctl monitor, and the paths that a client reports as lost.
# stages: 6.12 6.1 debug tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/trsctl.sh
. "${0%/*}/../../lib/trsctl.sh"
# shellcheck source=selftests/lib/events.sh
. "${0%/*}/../../lib/events.sh"

start_both_monitors() {
	start_server_event_monitor &
	local job=$!

	start_event_monitor
	wait "$job"
}

# On TCP, since Soft-RoCE can fail a loaded queue pair before the heartbeat timeout.
test_an_outage_is_reported_on_both_ends() {
	select_paths tcp tcp
	local name0=$PATH0 name1=$PATH1

	start_both_monitors
	export_and_map no_path_timeout=0
	wait_for_events "client path_up (connected) session=s path=*: 2 of 2 paths are up"
	use_round_robin
	start_load
	cut_link 0
	wait_for_events "client path_down (timeout) session=s path=$name0: *no activity*"
	stop_load
	write_attribute "$P1/disconnect" 1
	wait_for_events "client path_down (local) session=s path=$name1: *administrator" \
		'client no_path (paths_down) session=s: *' \
		'client no_path_timeout (paths_down) disk=trs0 export=vol session=s: *(0 s)*'
	write_attribute "$P1/reconnect" 1
	wait_for_events "client path_up (connected) session=s path=$name1: 1 of 2 paths are up" \
		'client path_restored (connected) session=s: the outage lasted * ms'
	wait_for_server_events "server path_up (connected) session=s path=* hostname=client *" \
		"server path_down (@(fenced|timeout)) session=s path=$name0 *" \
		"server path_down (disconnected) session=s path=$name1 *" \
		'server no_path (paths_down) session=s hostname=client *' \
		"server path_up (connected) session=s path=$name1 *"
}

test_changes_of_a_disk_are_reported_on_both_ends() {
	local disk='disk=trs0 export=vol session=a' size=$((128 << 20))

	start_both_monitors
	export_test_disk vol
	map_as_host a
	run_on_server control_disk vol resize 128
	wait_for_events "client resized (grew) $disk: from $((64 << 20)) to $size bytes"
	map_as_host b access_mode=migration
	wait_for_events "client writer_changed (writer_joined) $disk: *"
	unmap_disk trs1
	wait_for_events "client writer_changed (writer_left) $disk: *"
	run_on_server write_attribute "$EXPORTS/vol/revoke" "$HOST_A"
	wait_for_events "client disk_failed (writer_revoked) $disk: *revoked*"
	write_attribute "$DISK/remap_device" 1
	wait_for_events "client disk_remapped (writer_revoked) $disk"
	run_on_server write_attribute /sys/module/trs_test_disk/parameters/remove test-vol
	wait_for_events "client disk_failed (device_removed) $disk: *"
	wait_for_server_events "server writer_changed (granted) export=vol *host_id=$HOST_A*" \
		"server resized (grew) export=vol: *$size bytes" \
		"server writer_changed (granted) export=vol *host_id=$HOST_B*" \
		"server writer_changed (released) export=vol *host_id=$HOST_B*" \
		"server writer_changed (revoked) export=vol *host_id=$HOST_A*" \
		'server disk_failed (device_removed) export=vol: *'
}

# wait_for_lost_paths COUNT NAMES
wait_for_lost_paths() {
	run_on_server "wait_until 10 attribute_matches $SERVER/s/lost_path_count $1
		assert_attribute $SERVER/s/lost_paths '$2'"
}

test_the_server_reports_a_lost_path_but_not_a_removed_one() {
	local name0=${PATH0//ip:/}

	start_server_event_monitor
	export_and_map
	wait_for_lost_paths 0 ''
	cut_link 0
	wait_for_lost_paths 1 "$PATH0"
	assert_output 3 "*Problem: client client (session s) has lost 1 of its paths: $name0" \
		on_server trsctl status
	write_attribute "$P0/remove_path" 1
	wait_for_lost_paths 0 ''
	restore_link 0
	write_attribute "$SESSION/add_path" "$PATH0"
	write_attribute "$P1/disconnect" 1
	run_on_server assert_stable 2 attribute_matches "$SERVER/s/lost_path_count" 0
	assert_output 0 '*' on_server trsctl status
	wait_for_server_events "server lost_paths_changed (degraded) session=s *: 1, $PATH0" \
		'server lost_paths_changed (recovered) session=s *: 0'
}

test_a_restarted_server_learns_of_a_lost_tcp_path() {
	select_paths tcp tcp
	export_and_map
	cut_link 0
	wait_for_lost_paths 1 "$PATH0"
	run_on_server "rmmod trs_server; add_export vol tcp=1"
	wait_for_lost_paths 1 "$PATH0"
	restore_link 0
	wait_for_connected "$P0"
	wait_for_lost_paths 0 ''
}

# The rule substitutes a client's text into a shell command, as an administrator's rule might.
test_udev_gets_text_and_opens_no_disk() {
	# shellcheck disable=SC2016
	local name='a$(true);`id`"'\' rules=/etc/udev/rules.d/99-trs-test.rules

	export_test_disk vol
	map_export vol "sessname=$name" host_disk=1
	start_event_monitor --json
	add_cleanup "rm -rf /etc/udev/rules.d/*trs* /run/udev /dev/disk $SCRATCH/udev"
	add_cleanup udevadm control --exit
	cp /trs/packaging/udev/59-trs.rules /etc/udev/rules.d
	cat >$rules <<-EOF
		ENV{TRS_EVENT}=="?*", RUN+="/bin/sh -c 'echo \$env{TRS_EVENT} \$env{TRS_SESSION} >>$SCRATCH/udev'"
		SUBSYSTEM=="block", RUN+="/bin/sh -c 'echo block >>$SCRATCH/udev'"
	EOF
	SYSTEMD_LOG_LEVEL=err /lib/systemd/systemd-udevd --daemon --resolve-names=never 2>/dev/null
	write_attribute "$DISK/no_path_timeout" 0
	write_attribute "$CLIENT/$name/paths/$PATH0/disconnect" 1
	write_attribute "$CLIENT/$name/paths/$PATH1/disconnect" 1
	wait_until 20 attribute_matches "$SCRATCH/udev" '*no_path_timeout*'
	assert_attribute "$SCRATCH/udev" '*no_path a%24%28true%29%3B%60id%60%22%27*'
	[[ $VALUE != *block* ]] || fail "udev processed a block device: $VALUE"
	assert_attribute /sys/block/trs0/stat '+( )0 *'
	VALUE=$(jq -r 'select(.event == "no_path") | "\(.role) \(.cause) \(.session)"' "$EVENTS")
	[[ $VALUE == "client paths_down $name" ]] || fail "trsctl monitor printed '$VALUE'"
}

count_events() { mapfile -t LINES <"$EVENTS"; EVENT_COUNT=${#LINES[@]}; }

has_reported_all_paths_down() {
	local line count=0
	local -A states=()

	count_events
	for line in "${LINES[@]}"; do
		[[ ! $line =~ \ (path_up|path_down)\ .*\ path=([^ ]*[0-9]) ]] ||
			states[${BASH_REMATCH[2]}]=${BASH_REMATCH[1]}
	done
	for line in "${states[@]}"; do [[ $line != path_down ]] || count=$((count + 1)); done
	VALUE="$count paths"
	((count == 128))
}

test_128_flapping_paths_do_not_flood() {
	local path round

	PREFIX=tcp
	select_paths tcp tcp
	add_addresses 127
	export_and_map "path=$PATH0" nr_queues=1
	start_event_monitor
	start_clock
	for path in "${MANY_PATHS[@]}"; do write_attribute "$SESSION/add_path" "$path"; done
	for ((round = 0; round < 2; round++)); do
		for path in "$SESSION"/paths/*; do write_attribute "$path/reconnect" 1; done
	done
	for path in "$SESSION"/paths/*; do write_attribute "$path/disconnect" 1; done
	assert_duration 2 "no_path arrived" wait_for_events 'client no_path (paths_down) *'
	wait_until 20 has_reported_all_paths_down
	read_clock
	echo "$((127 + 5 * 128)) changes gave $EVENT_COUNT events in $ELAPSED ms"
	assert_true "$EVENT_COUNT <= 64 + $ELAPSED / 100 + 1" "the number of events"
}

test_monitor_reports_lost_events() {
	local n

	load_module trs_client
	start_event_monitor
	kill -STOP "$MONITOR"
	for ((n = 0; n < 4000; n++)); do echo change; done >/sys/class/mem/null/uevent
	kill -CONT "$MONITOR"
	wait_for_events 'trsctl events_lost (reader): *'
	write_attribute "$CLIENT/ctl/emit_event" \
		'event=mirror_degraded cause=leg_failed mirror=db disk=trs1 message=a (b) c=d'
	wait_for_events 'client mirror_degraded (leg_failed) mirror=db disk=trs1: a (b) c=d'
	assert_write_fails EINVAL 'does not start with mirror_' "$CLIENT/ctl/emit_event" \
		event=disk_failed cause=test mirror=db
	for ((n = 0; n < 5000; n++)); do
		echo event=mirror_test cause=test mirror=db
	done >"$CLIENT/ctl/emit_event"
	wait_until 10 grep -q 'client events_lost (kernel): the kernel dropped [1-9]' "$EVENTS"
}

run_tests
