# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/handle.c
# fails: preemption:abort_stops_a_write_on_the_wire wrong data
s/if \(preemptor && was_registrant/if (false \&\& was_registrant/
