/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_PAGE_CACHE_H
#define TRS_BLKDEV_SERVER_PAGE_CACHE_H

#include "types.h"

bool trs_page_cache_has_range(struct block_device *bdev, const struct trs_cmd *cmd);
int trs_page_cache_write_back(struct block_device *bdev, const struct trs_cmd *cmd);
void trs_page_cache_invalidate(struct block_device *bdev, const struct trs_cmd *cmd);

#endif
