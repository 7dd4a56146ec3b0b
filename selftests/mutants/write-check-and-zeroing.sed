# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/io.c
# file: blkdev/server/io_policy.h
# file: blkdev/server/payload.c
# lab: --append page_poison=1
# fails: enforcement:read_only_and_bounds returned .*, expected -30$
# fails: enforcement:no_stale_memory byte [0-9]+ is .*, expected 0$
s/unlikely\(trs_changes_disk\(op->cmd.code\) && !handle->writable\)/false/
s/\(io->is_handle_writable \|\| /(true || /
s/ \| __GFP_ZERO//
