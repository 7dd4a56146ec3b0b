# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/reservation.c
# fails: preemption:a_lost_response_gives_no_false_conflict register returned 24
s/if \(trs_has_reservation_receipt\(/if (false \&\& trs_has_reservation_receipt(/
