# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/openers.c
# fails: shared:an_open_drops_cached_pages differ
s/READ_ONCE\(disk->open.access\) == TRS_ACCESS_SHARED/false/
