# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/decisions/fencing.c
# fails: failover:late_write_on_the_wire wrong data
# fails: failover:late_write_after_disconnect wrong data
# fails: failover:late_write_in_the_backing_device wrong data
# fails: disk-timeout:a_failed_write_cannot_overtake_the_next wrong data
# fails: soak:nothing_is_lost wrong data
s/if \(trs_changes_disk\(code\) \|\| /if (/
s/ : TRS_RETRY_AND_FENCE;/ : TRS_RETRY;/
