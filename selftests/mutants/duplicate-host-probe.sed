# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/probe.c
# fails: writers:a_duplicate_host_id_is_rejected succeeded, expected ENOTUNIQ
s/if \(probe_session\(other, probe->start_time\)\)/if (false)/
