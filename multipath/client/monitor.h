/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_MONITOR_H
#define TRS_CLIENT_MONITOR_H

#include "types.h"

void trs_monitor_work(struct work_struct *work);

#endif
