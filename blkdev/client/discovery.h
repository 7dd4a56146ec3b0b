/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_DISK_DISCOVERY_H
#define TRS_DISK_DISCOVERY_H

#include "../../multipath/client/types.h"

int trs_list_exports(struct trs_session_config *config,
		     int (*visit)(void *context, const char *name,
				  const struct trs_export_entry *entry),
		     void *context, struct trs_error *error);

#endif
