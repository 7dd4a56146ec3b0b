# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/grant.c
# fails: writers:a_revoked_writer_reconnects_with_io_queued wrong data
s/!writer \|\| writer->epoch != open->epoch/false/
s/!\(open->flags & TRS_OPEN_READMIT\)/false/
