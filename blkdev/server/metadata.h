/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_METADATA_H
#define TRS_BLKDEV_SERVER_METADATA_H

#include "../../multipath/server/lock.h"
#include "types.h"

/* All but trs_metadata_load() require writers_lock. */
int trs_metadata_load(struct trs_export *export, struct trs_error *error);
struct trs_export_metadata *trs_metadata_copy(struct trs_export *export);
int trs_metadata_store(struct trs_export *export, struct trs_export_metadata *next,
		       struct trs_error *error);
int trs_metadata_store_dirty_flag(struct trs_export *export, bool is_dirty,
				  struct trs_error *error);
void trs_metadata_repair(struct trs_export *export);

/* Its holder may wait for state_dir or a probe, so the config lock must not be held. */
static inline void trs_export_lock_writers(struct trs_export *export)
{
	trs_assert_config_unlocked();
	mutex_lock(&export->writers_lock);
}

static inline void trs_export_unlock_writers(struct trs_export *export)
{
	mutex_unlock(&export->writers_lock);
}

#endif
