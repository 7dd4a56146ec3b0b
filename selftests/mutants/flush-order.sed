# SPDX-License-Identifier: GPL-2.0-or-later
# A client's flush is checked against the server's both at its submission and at its completion.
# file: blkdev/server/cache.c
# file: blkdev/server/fence.h
# fails: data-loss:a_failed_background_flush_is_a_loss flush' succeeded, expected EIO
s/READ_ONCE\(export->cache.is_flushing\)/false/
s/smp_load_acquire\(&cache->is_flushing\)/false/
