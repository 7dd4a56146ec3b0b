/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_SERVER_EXPORT_STATS_H
#define TRS_SYSFS_SERVER_EXPORT_STATS_H

#include "../../blkdev/server/types.h"

int trs_export_stats_sysfs_add(struct trs_export *export);
void trs_export_stats_sysfs_remove(struct trs_export *export);
int trs_client_stats_sysfs_add(struct trs_client_stats *client);
void trs_client_stats_sysfs_remove(struct trs_client_stats *client);

#endif
