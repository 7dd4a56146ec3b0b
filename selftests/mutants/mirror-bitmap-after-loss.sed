# SPDX-License-Identifier: GPL-2.0-or-later
# A leg's writes stay in its server's cache, and the leg returns by the bitmap after their loss.
# file: blkdev/client/queue.c
# file: sysfs/client/disk.c
# lab: --servers 2 --clients 2 --append SOAK_FAULTS=1
# fails: soak-mirror:with_2_legs wrong data
s/if \(disk->write_through && op_is_write/if (false \&\& op_is_write/
/^static ssize_t data_loss_show/,/^}/s/"%d\\n", /"%d\\n", 0 * /
