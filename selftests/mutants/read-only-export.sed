# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/access_mode.c
# fails: access:a_read_only_export succeeded, expected EROFS
s/if \(export->read_only\)/if (false)/
