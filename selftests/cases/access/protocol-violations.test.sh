#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# A protocol violation fails only the path that carried it. A healthy session is unaffected.
# stages: mock peers tcp debug-tcp

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/mock.sh
. "${0%/*}/../../lib/mock.sh"

# The violations that both roles can inject, and a substring of the client's resulting last_error.
declare -A COMMON_VIOLATIONS=(
	[unknown-code]='unknown command' [unknown-tag]='tag' [repeated-tag]='tag'
)
declare -A SERVER_VIOLATIONS=(
	[other-length]='differs from the request' [other-code]='differs from the request'
	[second-response]='tag'
)
CLIENT_VIOLATIONS=(early-{write,open,fence,unterminated-name} second-login unaligned-offset
	oversized-write)

if [[ $TRANSPORT == tcp ]]; then
	COMMON_VIOLATIONS+=(
		[corrupt-header]='digest mismatch' [corrupt-payload]='digest mismatch'
		[truncated]='disconnected' [oversized-padding]='padding exceeds'
		[misplaced-flag]='NO_DATA' [unexpected-fetch]='not for a write'
		[unfetched-data]='a server sent DATA'
	)
	SERVER_VIOLATIONS+=(
		[write-early-response]='before its DATA' [write-response-with-fetch]='before its DATA'
		[write-repeated-fetch]='FETCH is repeated'
	)
	CLIENT_VIOLATIONS+=(oversized-inline-write data-with-other-tag {long,short,corrupt}-data
		too-many-requests)
else
	COMMON_VIOLATIONS+=(
		[empty]='message size is below' [short]='message size is below'
		[truncated]='length differs' [oversized]='' [wrong-length]='length differs'
		[wrong-descriptor-count]='do not add up' [missing-data]='payload_len does not match'
		[bad-checksum]='checksum' [too-many-credits]='too many credits'
		[no-credit]='without a credit'
	)
	# The adapter itself rejects those with an empty substring.
	SERVER_VIOLATIONS+=(
		[false-bulk]='differs from the request'
		[bulk-other-key]='invalidated key belongs to none'
		[bulk-after-completion]='' [bulk-wrong-direction]='' [bulk-past-the-buffer]=''
	)
	CLIENT_VIOLATIONS+=(early-{two-admin-cmds,fragment} oversized-inline-read unknown-key
		fragments-with-gap too-many-fragments)
fi

list_path_errors() { cat {"$P0","$P1"}/{last_error,stats/reconnects}; }

# run_beside_healthy_load COMMAND...: on a busy machine, a path's first connect may have timed out.
run_beside_healthy_load() {
	local before

	export_and_map
	before=$(list_path_errors)
	start_load trs0 1
	"$@"
	stop_load
	[[ $(list_path_errors) == "$before" ]] || fail "a healthy path failed: $(list_path_errors)"
}

inject_client_violations() {
	run_on_server add_export victim
	run_mock check-handshakes "${SERVER_IP4[0]}"
	run_mock violate victim "${SERVER_IP4[@]:0:2}" "${!COMMON_VIOLATIONS[@]}" \
		"${CLIENT_VIOLATIONS[@]}"
}

test_violations_by_the_client() { run_beside_healthy_load inject_client_violations; }

# verify_violation_ends_link INDEX VIOLATION: the read returns correct data after the reconnect.
verify_violation_ends_link() {
	local size=4K cause=${COMMON_VIOLATIONS[$2]-}${SERVER_VIOLATIONS[$2]-}

	[[ $2 != @(bulk|write)-* ]] || size=128K
	[[ $2 != bulk-other-key ]] || size=256K
	trs-io /dev/trs1 write "$1M" "$size" A check "$1M" "$size" A check 0 4K 0 &
	wait_until 10 mock_output_contains "disconnected after $2"
	wait_for_job 20 "$!"
	wait_until 10 counter_satisfies "$MOCK_PATH" reconnects ">= $1"
	assert_counter "$MOCK_PATH" reconnects "== $1"
	# A reconnect that timed out replaces the last error.
	attribute_matches "$MOCK_PATH/last_error" "*${cause:-?}*" ||
		kernel_log_matches "*mock: * is down: *$cause*" ||
		fail "after $2 last_error is '$VALUE', expected it to contain '$cause'"
}

inject_server_violations() {
	local n=0 name names=("${!COMMON_VIOLATIONS[@]}" "${!SERVER_VIOLATIONS[@]}")

	start_mock_server none "${names[@]}"
	[[ $TRANSPORT != tcp ]] ||
		write_attribute /sys/module/trs_transport/parameters/inline_write_max 16384
	write_attribute "$MAP" "$MOCK_OPTIONS"
	for name in "${names[@]}"; do verify_violation_ends_link "$((++n))" "$name"; done
}

test_violations_by_the_server() { run_beside_healthy_load inject_server_violations; }

run_tests
