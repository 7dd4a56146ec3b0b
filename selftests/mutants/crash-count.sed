# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/loss.c
# fails: data-loss:data_loss_is_reported_to_readers_and_later_openers data_loss is '0', expected '1'
s/(cache_losses), CRASH_LOSS_STEP/\1, 0 * CRASH_LOSS_STEP/
