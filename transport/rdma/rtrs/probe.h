/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fence, for a server that has no FENCE command. */
#ifndef TRS_RTRS_PROBE_H
#define TRS_RTRS_PROBE_H

#include "client_types.h"

void trs_rtrs_probe_work(struct work_struct *work);
void trs_rtrs_set_probe_route(struct trs_link *link);

#endif
