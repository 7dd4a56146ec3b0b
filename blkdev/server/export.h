/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_BLKDEV_SERVER_EXPORT_H
#define TRS_BLKDEV_SERVER_EXPORT_H

#include "types.h"

void trs_export_put(struct trs_export *export);
int trs_export_add(const struct trs_export_config *config, struct trs_error *error);
int trs_export_remove(const char *name, struct trs_error *error);
void trs_exports_stop(void);
void trs_exports_exit(void);

#endif
