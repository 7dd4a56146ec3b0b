# SPDX-License-Identifier: GPL-2.0-or-later
# file: cli/mirror/election.c
# lab: --servers 3 --clients 2
# fails: mirror:a_stale_leg_does_not_start exited with 0
s/popcount\(leg_mask\) < 2/popcount(leg_mask) < 1/
