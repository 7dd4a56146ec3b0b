/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_SYSFS_SERVER_SESSION_H
#define TRS_SYSFS_SERVER_SESSION_H

#include <linux/device.h>

#include "../../multipath/server/types.h"

extern struct class trs_server_class;

int trs_server_session_sysfs_add(struct trs_server_session *session);
void trs_server_session_sysfs_remove(struct trs_server_session *session);

#endif
