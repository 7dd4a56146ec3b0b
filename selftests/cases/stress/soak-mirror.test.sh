#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A mirror on client2 under seeded random crashes, reboots and partitions. See docs/soak.md.
# stages: soak-mirror
# needs: --servers 3 --clients 2

: "${SOAK_FAULTS:=12}" "${SOAK_SEED:=1}"
CASE_TIMEOUT=$((300 + 60 * SOAK_FAULTS))
# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/mirror-soak-guest.sh
. "$LIB/mirror-soak-guest.sh"

# Each scenario's relative frequency. Each occurs once before the weights apply.
SCENARIO_WEIGHTS=(
	paused_server_crash:3 stale_start:3 power_loss:2 server_partition:16 client_crash:4
	overlapping_faults:36 server_reboot:3 client_reboot:2 client_partition:8 server_crash:6
)
# The same for the faults that overlapping_faults combines.
FAULT_WEIGHTS=(server_partition:11 server_crash:7 client_crash:2)
RECOVERY_TIMEOUT=150

run_soak_script() { run_on_guest "$1" ". /trs/selftests/lib/mirror-soak-guest.sh; ${*:2}"; }
log_progress() { echo "$SECONDS s: $*" >>"$LAB_OUT/soak.log"; }
sleep_randomly() { sleep_ms "$((RANDOM % $1))"; }
pick_server() { TARGET=${SERVERS[RANDOM % ${#SERVERS[@]}]}; }

# record_fault KIND OUTAGE...: an OUTAGE is "stopped:GUEST" or "partitioned:SERVER".
record_fault() {
	((++FAULT_COUNT, ++COUNTS[$1]))
	log_progress "fault $FAULT_COUNT is $*"
	OUTAGES+=("${@:2}")
}

has_outage() { [[ " ${OUTAGES[*]} " == *" $1 "* ]]; }

inject_server_partition() {
	! has_outage "partitioned:$1" || return 0
	labctl partition client2 "$1"
	record_fault server_partition "partitioned:$1"
}

inject_server_crash() {
	! has_outage "stopped:$1" || return 0
	labctl kill "$1"
	record_fault server_crash "stopped:$1"
}

inject_client_crash() {
	! has_outage stopped:client2 || return 0
	labctl kill client2
	record_fault client_crash stopped:client2
}

boot_guest() {
	labctl start "$1"
	if [[ $1 == client2 ]]; then
		run_soak_script client2 start_services "$((SOAK_SEED + FAULT_COUNT))"
	else
		run_soak_script "$1" export_leg
	fi
	log_progress "$1 has booted"
}

# end_outage INDEX: a boot continues in the background.
end_outage() {
	local outage=${OUTAGES[$1]}

	OUTAGES=("${OUTAGES[@]:0:$1}" "${OUTAGES[@]:$1+1}")
	log_progress "ending $outage"
	if [[ $outage == stopped:* ]]; then
		boot_guest "${outage#*:}" &
		BOOT_JOBS+=("$!")
	else
		labctl reconnect client2 "${outage#*:}"
	fi
}

wait_for_boots() {
	local job

	for job in "${BOOT_JOBS[@]}"; do wait "$job"; done
	BOOT_JOBS=()
}

end_all_outages() {
	while ((${#OUTAGES[@]})); do
		end_outage "$((RANDOM % ${#OUTAGES[@]}))"
		((${#OUTAGES[@]} == 0)) || sleep_randomly 1500
	done
	wait_for_boots
}

# The mirror must pause if the server in the outage has its only current leg. Otherwise that leg
# now becomes stale.
wait_for_degraded_writes() {
	if (run_soak_script client2 wait_for_mirror_writes 4) 2>/dev/null; then
		((++DEGRADED_COUNT))
	else
		log_progress "the mirror has paused"
	fi
}

scenario_server_crash() { inject_server_crash "$TARGET"; }
scenario_client_crash() { inject_client_crash; }

# A short partition may end before the leg fails.
scenario_server_partition() {
	inject_server_partition "$TARGET"
	if ((RANDOM % 2)); then wait_for_degraded_writes; else sleep_randomly 1500; fi
}

# Writes during the outage would mark every chunk, including those in which the server lost data.
scenario_paused_server_crash() {
	inject_server_crash "$TARGET"
	run_soak_script client2 signal_checker STOP
	end_all_outages
	compare_legs
}

scenario_client_partition() {
	local server

	for server in "${SERVERS[@]}"; do labctl partition client2 "$server"; done
	record_fault client_partition "${SERVERS[@]/#/partitioned:}"
	sleep_randomly 2500
}

scenario_server_reboot() {
	labctl shutdown "$TARGET"
	record_fault server_reboot "stopped:$TARGET"
}

scenario_client_reboot() {
	run_soak_script client2 stop_services
	labctl shutdown client2
	record_fault client_reboot stopped:client2
}

scenario_power_loss() {
	labctl kill client2 "${SERVERS[@]}"
	record_fault power_loss stopped:client2 "${SERVERS[@]/#/stopped:}"
}

scenario_overlapping_faults() {
	local count

	for ((count = 2 + RANDOM % 3; count > 0; count--)); do
		pick_weighted "${FAULT_WEIGHTS[@]}"
		pick_server
		"inject_$CHOICE" "$TARGET"
		sleep_randomly 2000
	done
}

# The client boots while it reaches only a stale leg. If the mirror starts, the checker fails.
scenario_stale_start() {
	local server

	inject_server_partition "$TARGET"
	wait_for_degraded_writes
	sleep_seconds 1
	inject_client_crash
	for server in "${SERVERS[@]}"; do inject_server_partition "$server"; done
	# The partition of TARGET, and then the crash of client2.
	end_outage 0
	end_outage 0
	wait_for_boots
	sleep_seconds 4
}

# Pauses the checker until the mirror has healed and the servers have read their disks.
compare_legs() {
	local server job jobs=()

	run_soak_script client2 pause_until_in_sync "$RECOVERY_TIMEOUT"
	for server in "${SERVERS[@]}"; do
		on_guest "$server" trs-io /dev/loop0 sum 1M 3M >"$SCRATCH/sum.$server" &
		jobs+=("$!")
	done
	for job in "${jobs[@]}"; do wait "$job"; done
	read_attribute "$SCRATCH/sum.server"
	local expected=$VALUE
	for server in "${SERVERS[@]}"; do
		attribute_matches "$SCRATCH/sum.$server" "$expected" ||
			fail "wrong data: the legs on server and $server differ after fault $FAULT_COUNT"
	done
	run_soak_script client2 signal_checker CONT
	((++COMPARISON_COUNT))
	log_progress "the legs are equal"
}

# Two thirds of the scenarios start while the mirror may still be degraded or resynchronizing.
run_scenario() {
	local entry=${SCENARIO_WEIGHTS[$1]-}

	pick_weighted "${SCENARIO_WEIGHTS[@]}"
	[[ ! $entry ]] || CHOICE=${entry%:*}
	pick_server
	log_progress "scenario $CHOICE"
	"scenario_$CHOICE"
	end_all_outages
	run_soak_script client2 wait_for_mirror_writes "$RECOVERY_TIMEOUT"
	log_progress "I/O has resumed"
	if ((RANDOM % 3 == 0)); then
		# The resynchronization runs under load for this long.
		sleep_randomly 3000
		compare_legs
	fi
	sleep_randomly 500
}

create_mirror() {
	local server legs=()

	rm -f "$CHECKPOINT" "$CHECKER_FAILURE"
	for server in "${SERVERS[@]}"; do
		run_soak_script "$server" "trs-io $LAB_DATA_DISK write 0 4M 0 flush; export_leg" &
		BOOT_JOBS+=("$!")
		select_server "$server"
		legs+=("${SERVER_IP4[0]},${SERVER_IP4[1]}/leg")
	done
	wait_for_boots
	run_soak_script client2 "trsctl mirror create soak ${legs[*]} --transport $TRANSPORT --save
		start_services $SOAK_SEED
		wait_for_mirror_writes 60 50
		pause_until_in_sync $RECOVERY_TIMEOUT
		signal_checker CONT
		wait_for_mirror_writes 60"
}

print_summary() {
	local kind

	echo "$FAULT_COUNT faults in $((SECONDS - START_TIME)) s; the legs were equal in" \
		"$COMPARISON_COUNT comparisons; $DEGRADED_COUNT partitions were seen to make a leg stale"
	for kind in "${!COUNTS[@]}"; do echo "$kind: ${COUNTS[$kind]}"; done | sort
}

run_soak() {
	local SERVERS=("$@") OUTAGES=() BOOT_JOBS=() START_TIME=$SECONDS n
	local FAULT_COUNT=0 COMPARISON_COUNT=0 DEGRADED_COUNT=0
	local -A COUNTS

	require_guests client2 "$@"
	echo "$SOAK_FAULTS faults from seed $SOAK_SEED, with $# legs over $TRANSPORT"
	RANDOM=$SOAK_SEED
	create_mirror
	for ((n = 0; FAULT_COUNT < SOAK_FAULTS; n++)); do
		[[ ! -e $LAB_OUT/stop ]] || break
		run_scenario "$n"
	done
	compare_legs
	run_soak_script client2 'signal_checker STOP; trsctl mirror verify soak
		signal_checker CONT; stop_services'
	print_summary
}

test_with_2_legs() { run_soak server server2; }
test_with_3_legs() { run_soak server server2 server3; }

run_tests
