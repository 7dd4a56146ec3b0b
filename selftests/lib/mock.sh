# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034
# trs-mock, on the default transport. As a server it runs in the server guest, on its own port.

MOCK_PORT=1235
MOCK_COMMAND=(trs-mock)
MOCK_OPTIONS="sessname=mock path=$PATH0 nr_queues=1 device_path=ram"
if [[ $TRANSPORT == tcp ]]; then
	MOCK_COMMAND+=(--tcp)
	MOCK_OPTIONS+=" tcp_port=$MOCK_PORT"
else
	MOCK_OPTIONS+=" dest_port=$MOCK_PORT"
fi
MOCK_PATH=$CLIENT/mock/paths/$PATH0

run_mock() { "${MOCK_COMMAND[@]}" "$@"; }

# start_mock_server SECRET [VIOLATION...]
start_mock_server() {
	: >"$SCRATCH/mock"
	on_server "${MOCK_COMMAND[@]}" serve "${SERVER_IP4[0]}" "$MOCK_PORT" "$@" &>"$SCRATCH/mock" &
	MOCK=$!
	add_cleanup kill "$MOCK"
	wait_until 10 mock_output_contains listening
}

stop_mock_server() {
	kill "$MOCK"
	wait "$MOCK" || true
}

mock_output_contains() {
	attribute_matches "$SCRATCH/mock" "*$1*" && return
	is_running "$MOCK" || fail "the mock server stopped: $VALUE"
	return 1
}
