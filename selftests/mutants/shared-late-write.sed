# SPDX-License-Identifier: GPL-2.0-or-later
# file: multipath/client/decisions/fencing.c
# fails: shared:a_failed_write_cannot_overtake_another_host wrong data
s/return request->multi_writer \|\| /return /
