# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/quorum.c
# lab: --servers 3 --clients 2
# fails: mirror:three_legs_need_a_majority completed on one leg
s/quorum->leg_count == 2 \|\| has_several_legs\(stored_mask\)/true/
