# SPDX-License-Identifier: GPL-2.0-or-later
# file: blkdev/server/grant.c
# fails: data-loss:data_loss_is_reported_to_readers_and_later_openers data_loss is '0', expected '1'
s/open->epoch == metadata->unflushed_epoch/true/
