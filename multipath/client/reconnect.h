/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_RECONNECT_H
#define TRS_CLIENT_RECONNECT_H

#include "types.h"

void trs_path_work(struct work_struct *work);
void trs_schedule_attempts(struct trs_session *session);

#endif
