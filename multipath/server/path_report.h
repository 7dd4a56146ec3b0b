/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_MULTIPATH_SERVER_PATH_REPORT_H
#define TRS_MULTIPATH_SERVER_PATH_REPORT_H

#include "types.h"

int trs_handle_path_report(struct trs_server_path *path, const struct trs_path_report *report);
void trs_get_path_report(struct trs_server_session *session, struct trs_path_report *report);

#endif
