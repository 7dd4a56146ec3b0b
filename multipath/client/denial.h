/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_DENIAL_H
#define TRS_CLIENT_DENIAL_H

#include "types.h"

void trs_set_disk_restricted(struct trs_session *session, struct trs_session_disk *session_disk,
			     bool is_restricted);
void trs_session_set_denied_links(struct trs_session *session,
				  struct trs_session_disk *session_disk,
				  const struct trs_admin_response *response, bool keeps_denials);
void trs_deny_link_until_queried(struct trs_path_link *plink, bool has_state_changed);
void trs_session_list_denied_paths(struct trs_session *session,
				   const struct trs_session_disk *session_disk,
				   void (*visit)(void *context, const char *path), void *context);
struct trs_session_disk *trs_take_restricted_requests(struct list_head *batch,
						      struct list_head *ops);

#endif
