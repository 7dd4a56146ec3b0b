# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/reservation.c
# fails: preemption:abort_waits_for_a_write_in_the_device the abort returned before
s/!atomic_read\(&export->fenced_writes\)/true/
