# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/reservation.c
# fails: reservations:a_read_only_mapping_obeys_but_cannot_change_it succeeded, expected EROFS
s/if \(!epoch\)/if (false)/
