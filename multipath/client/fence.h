/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_FENCE_H
#define TRS_CLIENT_FENCE_H

#include "types.h"

void trs_queue_fence(struct trs_path_link *plink);
void trs_process_fences(struct trs_session *session);
void trs_cancel_fences(struct trs_session *session);

#endif
