/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef TRS_CLIENT_TIMEOUT_H
#define TRS_CLIENT_TIMEOUT_H

#include "types.h"

int trs_get_disk_timeout(const struct trs_session *session,
			 const struct trs_session_disk *session_disk);
bool trs_has_disk_timed_out(const struct trs_session *session,
			    const struct trs_session_disk *session_disk, unsigned long since);
void trs_record_disk_stall(struct trs_session *session, struct trs_session_disk *session_disk,
			   unsigned long stall_start);
void trs_update_failfast(struct trs_session *session);
void trs_update_min_timeout(struct trs_session *session);
void trs_session_set_timeout(struct trs_session *session, int seconds);
void trs_session_set_disk_timeout(struct trs_session *session,
				  struct trs_session_disk *session_disk, int seconds);

#endif
