/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_PATH_REPORT_H
#define TRS_CLIENT_PATH_REPORT_H

#include "types.h"

void trs_path_reporter_init(struct trs_session *session);
void trs_path_set_lost(struct trs_path *path, bool is_lost);
void trs_send_path_report(struct trs_session *session);

#endif
