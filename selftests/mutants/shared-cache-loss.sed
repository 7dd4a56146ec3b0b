# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/device.c
# fails: shared:a_cache_loss_fails_every_shared_writer timed out .*trs0/trs/error_code
s/TRS_DISK_TWO_WRITERS \| TRS_DISK_SHARED/TRS_DISK_SHARED/
