// SPDX-License-Identifier: GPL-2.0-or-later
/* The tables that the upper layers pass to trs_server_sessions_init(). */
#include "ops.h"

const struct trs_server_events *trs_server_events;
const struct trs_server_sysfs_ops *trs_server_sysfs_ops;
