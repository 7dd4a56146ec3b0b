# SPDX-License-Identifier: GPL-2.0-or-later
# file: cli/mirror/heal.c
# lab: --servers 3 --clients 2
# fails: mirror:a_leg_that_lost_writes_gets_a_full_copy differs from
s/"io_error"\) \|\| leg_has_data_loss\(leg\)/"io_error")/
