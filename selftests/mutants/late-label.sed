# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/label.c
# fails: enforcement:only_the_latest_label_of_the_writer_is_stored sequence 4
s/if \(sequence < handle->label_sequence\)/if (false)/
