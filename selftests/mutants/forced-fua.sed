# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/cache.c
# fails: data-loss:an_idle_disk_is_flushed_and_survives_a_crash lacks 'write 0 4096 fua
s/^\treturn is_write_back;/\treturn true;/
