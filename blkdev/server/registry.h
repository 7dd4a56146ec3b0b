/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_REGISTRY_H
#define TRS_BLKDEV_SERVER_REGISTRY_H

#include "types.h"

extern const struct trs_server_config *trs_server;
/* Under the config lock. Holds exports from TRS_EXPORT_NEW to TRS_EXPORT_DELETING. */
extern struct list_head trs_exports;

int trs_export_register(struct trs_export *export, struct trs_error *error);
void trs_export_change_state(struct trs_export *export, enum trs_export_state state);
struct trs_export *trs_export_find(const char *name);
struct trs_export *trs_export_find_by_id(u32 id);
struct trs_export *trs_export_find_next(u32 id);
struct trs_export *trs_export_get_active(const char *name);
struct trs_export *trs_export_get_deleting(const char *name);
void trs_visit_active_exports(void (*visit)(struct trs_export *export));
void trs_export_rescan(struct trs_export *export);
void trs_export_change_limits(struct trs_export *export, const u64 *max_iops,
			      const u64 *max_bandwidth);
void trs_export_publish_metadata(struct trs_export *export,
				 const struct trs_export_metadata *metadata,
				 struct trs_writer *writers,
				 struct trs_reservation_state *reservation);
void trs_export_apply_writers(struct trs_export *export, bool has_loss_changed);
void trs_export_count_cache_loss(struct trs_export *export);

#endif
