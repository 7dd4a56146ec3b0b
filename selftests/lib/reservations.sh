# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash disable=SC2034,SC2154
# Persistent reservations of the export vol. The keys of hosts a, b and c are 0xa, 0xb and 0xc.

WRITE_EXCLUSIVE=1 EXCLUSIVE_ACCESS=2 REGISTRANTS_ONLY=3

# map_shared_hosts HOST...: they get trs0, trs1 and so on.
map_shared_hosts() {
	local host

	export_test_disk vol shared=1
	for host; do map_as_host "$host" access_mode=shared; done
}

# assert_reservation 'TYPE GENERATION' [REGISTRANT-LINE...]: on the server.
assert_reservation() {
	local lines

	printf -v lines '%s\n' "${@:2}"
	run_on_server "assert_attribute $EXPORTS/vol/reservation '$1'
		assert_attribute $EXPORTS/vol/registrants '${lines%$'\n'}'"
}

# assert_disk_access DISK rw|r|none: a denied request fails with EBADE, and the disk reports that.
assert_disk_access() {
	local -A states=([rw]='@(none|allows-all)' [r]=denies-writes [none]=denies-all)

	if [[ $2 == rw ]]; then
		trs-io "/dev/$1" write 1M 4K R check 1M 4K R
	else
		assert_errno EBADE trs-io "/dev/$1" write 1M 4K X
	fi
	[[ $2 != r ]] || trs-io "/dev/$1" check 2M 4K 0
	[[ $2 != none ]] || assert_errno EBADE trs-io "/dev/$1" check 2M 4K 0
	wait_until 5 attribute_matches "/sys/block/$1/trs/reservation" "${states[$2]}"
}
