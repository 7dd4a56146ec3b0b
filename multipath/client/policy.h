/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_POLICY_H
#define TRS_CLIENT_POLICY_H

#include "types.h"

void trs_update_active_paths(struct trs_session *session);
struct trs_path_link *trs_select_path(struct trs_submit_queue *submit_queue);
struct trs_path_link *trs_select_admitted_path(struct trs_submit_queue *submit_queue,
					       const struct trs_session_disk *session_disk,
					       const unsigned long *denied_slots);

static inline bool trs_is_link_denied(const struct trs_session_disk *session_disk,
				      const struct trs_path_link *plink)
{
	return test_bit(plink->admission.index, session_disk->denied_links);
}

#endif
