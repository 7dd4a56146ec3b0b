/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The receive queue. */
#ifndef TRS_RTRS_RECEIVE_H
#define TRS_RTRS_RECEIVE_H

#include "types.h"

int trs_rtrs_receives_start(struct trs_rtrs_queue *queue);

#endif
