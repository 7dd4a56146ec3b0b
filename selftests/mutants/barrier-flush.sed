# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/cache.c
# fails: barrier:unmap_and_revoke_flush_the_device timed out .*/test/held|clients is .., expected
# fails: barrier:the_next_writer_waits_for_the_flush timed out .*/test/held|is_running .* became false
s/if \(barrier_count \|\| trs_flush_is_required\(&cache->tracker\)\)/if (!barrier_count)/
