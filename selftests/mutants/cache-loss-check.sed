# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/client/revalidate.c
# fails: crash:crash timed out .*trs0/trs/error_code
s/info->cache_losses != disk->info->cache_losses/false/
