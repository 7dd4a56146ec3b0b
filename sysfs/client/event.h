/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_CLIENT_EVENT_H
#define TRS_SYSFS_CLIENT_EVENT_H

#include "../../transport/error.h"

int trs_emit_mirror_event(void *unused, char *text, struct trs_error *error);

#endif
