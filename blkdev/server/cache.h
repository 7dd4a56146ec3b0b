/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_CACHE_H
#define TRS_BLKDEV_SERVER_CACHE_H

#include "types.h"

int trs_cache_complete_flush(struct trs_export *export, s64 flush_number, int status);
void trs_cache_start_barrier(struct trs_export *export);
int trs_cache_wait_for_barrier(struct trs_export *export, __le64 cache_losses,
			       struct trs_error *error);
bool trs_cache_try_write_through(struct trs_export *export);
int trs_cache_mark_clean(struct trs_export *export, struct trs_error *error);
bool trs_cache_start_write(struct trs_export *export);
void trs_cache_run_periodic_work(struct trs_export *export);
void trs_cache_init(struct trs_export *export);
void trs_cache_exit(struct trs_export *export);

#endif
