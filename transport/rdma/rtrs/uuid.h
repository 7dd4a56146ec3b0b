/* SPDX-License-Identifier: GPL-2.0-or-later */
/* UUIDs for the objects that have none in RTRS. */
#ifndef TRS_RTRS_UUID_H
#define TRS_RTRS_UUID_H

#include <linux/uuid.h>

void trs_rtrs_name_to_uuid(const char *first, const char *second, uuid_t *uuid);

#endif
