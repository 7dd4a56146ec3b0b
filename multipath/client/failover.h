/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_FAILOVER_H
#define TRS_CLIENT_FAILOVER_H

#include "types.h"

void trs_request_record_loss(struct trs_request *request, struct trs_path_link *plink,
			     unsigned int queue);
bool trs_hold_for_fence(struct trs_path_link *plink, struct trs_op *op);
bool trs_request_has_timed_out(const struct trs_session *session,
			       const struct trs_request *request);
void trs_set_retry_status(const struct trs_path_link *plink, struct trs_op *op);

#endif
