# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/metadata.c
# fails: metadata:no_corrupt_slot_undoes_a_revoke_or_the_dirty_flag clients is .*, expected|add_export failed
s/write_slot\(export, file, !first_slot, image\)/0/
