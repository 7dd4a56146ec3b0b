# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/io_policy.h
# fails: reservations:no_kind_of_write_passes_a_reservation succeeded, expected EBADE
s/if \(trs_io_has_conflict\(io\)\)/if (false)/
