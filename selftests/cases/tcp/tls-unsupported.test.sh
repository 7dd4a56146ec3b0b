#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# On a kernel without the TLS handshake service, each request for TLS fails and names the cause.
# stages: 6.1

# shellcheck source=selftests/lib/lab.sh
. "${0%/*}/../../lib/lab.sh"
# shellcheck source=selftests/lib/tls.sh
. "$LIB/tls.sh"

[[ ${LAB_KERNEL-} == 6.1 ]] || skip_all "needs Linux 6.1"

test_each_end_names_its_kernel() {
	export_with_key
	assert_tls_map_fails EOPNOTSUPP "the client's kernel has no TLS" key=k
	run_on_server "
		assert_write_fails EOPNOTSUPP 'server?s kernel has no TLS' $EXPORTS/vol/tls 1
		assert_attribute $EXPORTS/vol/tls 0
		make_disk other
		assert_write_fails EOPNOTSUPP 'server?s kernel has no TLS' $SERVER/ctl/add_export \
			name=other device=/dev/test-other tls=1
		file_is_absent $EXPORTS/other"
	assert_tls_client_prints "rejected: ${STRERROR[EOPNOTSUPP]}" login k k $TLS_SECRET
	[[ $(modinfo -F tls trs_tcp) == no ]]
	map_export vol key=k "path=$TCP_PATH0"
	verify_io
}

run_tests
